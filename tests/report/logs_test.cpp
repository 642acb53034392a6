#include "reading.h"
#include "report/condition.h"
#include "report/graph_digest.h"

#include <random>

namespace guardjit::tools {
namespace {

class EveryLog : public testing::TestWithParam<const char*> {
protected:
  string log_ = fixture(GetParam());
  bool is_trace_ = string_view(GetParam()).ends_with("trace");
};

INSTANTIATE_TEST_SUITE_P(Releases, EveryLog,
                         testing::Values("2.10.trace", "2.10.stderr", "2.16.trace", "2.16.stderr"));

TEST_P(EveryLog, NamesEveryCause) {
  const Report report = read(log_);
  EXPECT_THAT(causes(report, 1), testing::UnorderedElementsAre(
                                     "x: size[0] 2 -> 3", "mode: 'add' -> 'skip'",
                                     "self.repeats: 2 -> 3", "self.training: True -> False"));
  EXPECT_THAT(causes(report, 2), ElementsAre("autocast(cpu).enabled: False -> True"));
  EXPECT_THAT(causes(report, 3),
              ElementsAre("2 <= x.size(0): no longer holds, with x.size(0) = 1"));
  EXPECT_THAT(report.skipped, IsEmpty());

  const report::Function& function = report.functions.at(0);
  EXPECT_EQ(function.definition, (report::Line{"/app/program.py", 9, "forward"}));
  EXPECT_EQ(function.entries, 4);
  EXPECT_EQ(function.compiles[3].explanation.entry, "0/1");
  EXPECT_EQ(function.compiles[3].explanation.others.size(), 2);
  EXPECT_EQ(function.compiles[1].explanation.call_site.number, is_trace_ ? 21 : 0);
  EXPECT_GT(function.compiles[1].seconds, 0);
}

TEST_P(EveryLog, KeepsWhatCameBeforeACut) {
  const Report report = read(log_.substr(0, log_.rfind("== 'skip'") + 6));
  EXPECT_EQ(causes(report, 1).size(), 4);
  EXPECT_THAT(causes(report, 3), ElementsAre(testing::StartsWith("autocast")));
  EXPECT_TRUE(report.functions[0].compiles[3].explanation.only_logged_reason);
  EXPECT_THAT(skipped(report), ElementsAre("record cut short: 1"));
}

TEST_P(EveryLog, StartsAfreshWhenIdsRepeat) {
  const Report report = read(log_ + log_);
  EXPECT_EQ(report.functions.size(), 1);
  EXPECT_EQ(report.totals().recompiles, 6);
  EXPECT_EQ(causes(report, 5), causes(report, 1));
}

TEST_P(EveryLog, MergesInterleavedRanksAndPointsOutTheOddOne) {
  // They share a pid, as in containers.
  const Report report = read(each_line(log_, [](const string& line) {
    const string odd = replaced(line, "repeats == 3", "repeats == 2");
    return fmt::format("[rank1]:{0}\n[rank2]:{1}\n[rank0]:{0}\n", line, odd);
  }));
  ASSERT_EQ(report.functions.size(), 2);
  EXPECT_THAT(report.functions[0].processes, ElementsAre(0, 1));
  EXPECT_EQ(causes(report, 1).size(), 4);
  EXPECT_EQ(report.totals().recompiles, 3);
  EXPECT_EQ(report.processes[1].divergence, "");
  EXPECT_THAT(to_text(report),
              HasSubstr("rank 2 compiled differently: it recompiled forward for other causes"));
  EXPECT_THAT(to_text(report), HasSubstr("on ranks 0-1"));
  EXPECT_EQ(rank_causes(report).size(), 6);
}

TEST_P(EveryLog, SurvivesDamage) {
  const char* effort = std::getenv("GUARDJIT_TEST_EFFORT");
  std::mt19937 random(log_.size());
  const auto below = [&](std::size_t bound) { return random() % bound; };
  for (int round = 0; round < 10 * (effort ? to_number<int>(effort).value() : 1); ++round) {
    string log = log_;
    for (std::size_t edits = 1 + below(200); edits > 0; --edits) {
      const string piece = below(2) ? log.substr(below(log.size()), below(200))
                                    : string(below(3), "\n\t'\"([{)]},|-9\xff"[below(15)]);
      log.replace(below(log.size()), below(2) * below(40), piece);
    }
    const Report report = read(log, {.outlines = 1 << 20}, 1 + below(5000));
    EXPECT_LE(report.totals().recompiles, report.totals().compiles);
    EXPECT_EQ(to_text(report, {.full = true}).find('\x1b'), string::npos);
    EXPECT_TRUE(to_json(report).ends_with('}'));
    EXPECT_TRUE(to_html(report, report::Html::Fragment).ends_with("</div>"));
  }
}

TEST(Trace, CountsUnknownAndDamagedRecords) {
  const string log = fixture("2.16.trace"), head = log.substr(0, log.find('{'));
  const Report report = read(head + "{\"novel\": {}}\n\t+- x\n" + head + "{\"dynamo_start\": {\n" +
                             head + "{\"dynamo_start\": " + string(100'000, '[') + "\n" + log);
  EXPECT_EQ(findings(report), findings(read(log)));
  EXPECT_THAT(skipped(report), ElementsAre("damaged record: 2", "record of an unknown kind: 1"));
}

TEST(Trace, TakesTheRankFromItsRecords) {
  const Report report =
      read(replaced(fixture("2.16.trace"), ", \"frame_id\"", ", \"rank\": 3, \"frame_id\""));
  ASSERT_EQ(report.processes.size(), 1);
  EXPECT_EQ(report.processes[0].rank, 3);
}

TEST(Stderr, SaysWhenItHasOnlyTheLoggedReason) {
  const Report report = read(each_line(fixture("2.16.stderr"), [](const string& line) {
    return contains(line, "[__recompiles]") ? line.substr(line.find(" [0/") + 1) + "\n" : "";
  }));
  EXPECT_THAT(causes(report, 1), ElementsAre("x: size[0] 2 -> 3"));
  EXPECT_EQ(report.totals().compiles, 4);
  EXPECT_THAT(to_text(report), HasSubstr("only the logged reason"));
}

TEST(Stderr, CountsTheCompilesBehindALoneLimitWarning) {
  const Report report = read(each_line(
      "torch._dynamo hit config.recompile_limit (8)\n"
      "   function: 'step' (C:\\my app\\train.py:3)\n"
      "   last reason: 2/7: n == 7  # n + 1  # train.py:4 in step",
      [](const string& line) { return "W0102 10:00:00.000000 7 a.py:1] [2/8] " + line + "\n"; }));
  EXPECT_EQ(report.functions.at(0).definition, (report::Line{"C:\\my app\\train.py", 3, "step"}));
  EXPECT_TRUE(report.functions[0].hit_limit());
  EXPECT_EQ(report.totals().recompiles, 8);
  EXPECT_THAT(causes(report, 8), ElementsAre("n: no longer 7"));
}

TEST(Stderr, NamesAFunctionThatOnlyAnotherRankRecompiled) {
  const Report report = read(each_line(fixture("2.16.stderr"), [](const string& line) {
    return "[rank1]:" + line + "\n" + (contains(line, " [0/0] ") ? "[rank0]:" + line + "\n" : "");
  }));
  EXPECT_THAT(report.processes.at(1).divergence,
              testing::StartsWith("its recompiles of forward number 3, not 0"));
}

TEST(Limits, CostDetailAndSaySo) {
  const string log = fixture("2.16.trace");
  const Report forgetful = read(log, {.trees = 1});
  EXPECT_THAT(causes(forgetful, 1), ElementsAre("x: size[0] 2 -> 3"));
  EXPECT_TRUE(forgetful.functions[0].compiles[1].explanation.only_logged_reason);
  EXPECT_THAT(skipped(read(log, {.tree = 100})), ElementsAre("oversized guard tree: 4"));

  const Report report = read(string(50'000, 'x') + "\n" + log, {.line = 20'000}, 999);
  EXPECT_EQ(findings(report), findings(read(log)));
  EXPECT_THAT(skipped(report), ElementsAre("oversized line: 1"));
  EXPECT_THROW(read(log, {.explanations = 1000}), Error);
}

TEST(Limits, CountCompilesThatNeverEnd) {
  Collector collector({.explanations = 10'000});
  LogReader reader(collector, "log");
  const auto begin_many = [&] {
    for (int frame = 0; frame < 100; ++frame)
      reader.feed(fmt::format("[{}/0] [__guards] TREE_GUARD_MANAGER:\n", frame));
  };
  EXPECT_THROW(begin_many(), Error);
}

TEST(Limits, HoldForRecordsSettingsAndDimensions) {
  const auto list = [](const char* item, int count, const char* between) {
    string text;
    for (int i = 0; i < count; ++i)
      text += fmt::format(fmt::runtime(item), i) + (i + 1 < count ? between : "");
    return text;
  };
  const auto record = [&](int arrays) { return "{\"a\": [" + list("[]", arrays, ",") + "]}"; };
  EXPECT_TRUE(parse_envelope(record(10), {}));
  EXPECT_FALSE(parse_envelope(record(100'000), {}));
  EXPECT_THAT(report::parse_settings(R"({"a": 1})" + string(64 << 10, ' ')), IsEmpty());

  const Reason reason{"0/0", "GLOBAL_STATE changed: " + list("s{}", 1000, " ")};
  EXPECT_EQ(reason.differences().size(), 256);

  const auto has_facts = [&](int rank) {
    const string code =
        "check_tensor(x, T, DispatchKeySet(), t, device=0, requires_grad=0, size=[" +
        list("{}", rank, ", ") + "], stride=[])";
    return TensorFacts::parse(code).has_value();
  };
  EXPECT_TRUE(has_facts(64));
  EXPECT_FALSE(has_facts(65));
}

TEST(Trace, TakesNoGraphUnderOtherSettingsForTheSame) {
  const string log = fixture("2.16.trace");
  EXPECT_EQ(read(log).totals().same_graphs, 0);
  const string without_autocast =
      replaced(replaced(replaced(log, "[true,false", "[false,false"), ", AutocastCPU", ""),
               "GLOBAL_STATE changed: ", "");
  EXPECT_EQ(read(without_autocast).functions.at(0).compiles.at(2).same_graph_as, "0/1");
}

TEST(Graphs, AreTheSameButForNames) {
  const auto digest = [](string_view text) {
    GraphDigest graph;
    while (!text.empty())
      graph.add_line(take_until(text, "\n"));
    return graph.value();
  };
  const string graph = R"py(class GraphModule(torch.nn.Module):
    def forward(self, s7: "Sym(s7)", L_a_: "u8[s7][1]cpu", L_b_: "u8[s7][1]cpu"):
        # File: model.py:1
        sin: "u8[s7][1]cpu" = L_a_.sin(dim = 'L_b_');  L_a_ = None
        dim: "u8[s7][1]cpu" = sin - L_b_ * 2
        return (dim,))py";
  ASSERT_TRUE(digest(graph));
  using Edits = std::vector<std::pair<string_view, string_view>>;
  for (const auto& [from, to] : Edits{{"s7", "s12"}, {"L_a_", "L_c_"}, {"model.py", "other.py"}})
    EXPECT_EQ(digest(replaced(graph, from, to)), digest(graph)) << from;
  for (const auto& [from, to] : Edits{{"u8", "u16"},
                                      {"sin", "cos"},
                                      {"dim", "axis"},
                                      {"L_b_", "L_c_"},
                                      {"* 2", "* 3"},
                                      {"[1]", "[2]"},
                                      {"sin - L_b_", "L_b_ - sin"}})
    EXPECT_NE(digest(replaced(graph, from, to)), digest(graph)) << from;
  EXPECT_FALSE(digest(graph.substr(0, graph.find("return"))));
  EXPECT_FALSE(digest(replaced(graph, "sin - L_b_ * 2", "self._tensor_constant0")));
}

TEST(Conditions, AreFalseOnlyWhenCertain) {
  const Lookup lookup = [](string_view source) {
    return source == "L['a b'].size()[0]" ? "7" : "";
  };
  const auto fails = [&](string_view text) {
    return is_false(replaced(text, "$", "L['a b'].size()[0]"), lookup);
  };
  for (const char* text :
       {"8 <= $", "2 <= $ <= 6", "($ % 2) == 0", "-$ // 2 == -3", "1 + $*2 == 16", "not $ == 7",
        "max(1, $ - 9) != 1", "2 <= $ and $ <= 5", "$ < 2 or $ > 9", "-2**2 == 4", "$ / 2 == 3",
        "1 // 0.1 == 10", "9007199254740993 % 2 == 0",
        "$ * 9007199254740993 // $ == 9007199254740992"})
    EXPECT_TRUE(fails(text)) << text;
  for (const char* text : {"2 <= $", "2 <= $ <= 7", "-$ % 4 == 1", "$ == L['y']", "$ < 2 or L['y']",
                           "min($, L['y']) == 0", "f($) == 1", "$ == 8 if 0 else 1", "($ == 8", "",
                           "1 // 0.1 == 9", "9007199254740993 % 2 == 1", "$ // 0 == 1",
                           "3**40 % 3 == 0", "9223372036854775807 + $ > 0"})
    EXPECT_FALSE(fails(text)) << text;
  EXPECT_FALSE(fails(string(100'000, '(') + "0"));
}

} // namespace
} // namespace guardjit::tools
