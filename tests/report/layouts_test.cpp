// Logs as users have them: from old releases, and after launchers and terminals have had them.

#include "reading.h"

namespace guardjit::tools {
namespace {

Unread unread(string_view log) {
  Collector collector;
  LogReader reader(collector, "log");
  reader.feed(log);
  reader.finish();
  return reader.unread();
}

/// A recompile of frame 0, with these lines after its first.
string recompile(std::initializer_list<string_view> lines,
                 string_view tag = "[0/1] [__recompiles]") {
  string log = fmt::format("{} Recompiling function f in /app/net.py:1\n", tag);
  for (const string_view line : lines)
    log += fmt::format("{}     {}\n", tag, line);
  return log;
}

string as_json(string_view text) {
  return '"' +
         replaced(
             replaced(replaced(replaced(replaced(text, "\\", "\\\\"), "\"", "\\\""), "\t", "\\t"),
                      "\n", "\\n"),
             "<", "\\u003c") +
         '"';
}

class AnyRelease : public testing::TestWithParam<const char*> {
protected:
  string log_ = fixture(GetParam());
  string clean_ = findings(read(log_));
};

INSTANTIATE_TEST_SUITE_P(Releases, AnyRelease,
                         testing::Values("2.1.stderr", "2.3.stderr", "2.3.trace", "2.4.stderr",
                                         "2.4.trace", "2.5.trace", "2.10.stderr", "2.10.trace",
                                         "2.16.stderr", "2.16.trace"));

TEST_P(AnyRelease, CountsEveryCompile) {
  const Report report = read(log_);
  ASSERT_EQ(report.functions.size(), 1);
  EXPECT_EQ(report.functions[0].entries, 4);
  EXPECT_EQ(report.totals().compiles, 4);
  EXPECT_EQ(report.totals().recompiles, 3);
  EXPECT_EQ(report.totals().same_graphs, 0);
  EXPECT_THAT(report.skipped, IsEmpty());
  if (GetParam() != string_view("2.3.trace")) {
    EXPECT_EQ(report.functions[0].definition, (report::Line{"/app/program.py", 9, "forward"}));
    EXPECT_THAT(causes(report, 1), testing::Contains(testing::StartsWith("mode: ")));
  }
}

TEST_P(AnyRelease, ReadsAsPeopleSaveIt) {
  EXPECT_EQ(findings(read(log_, {}, 7)), clean_);
  EXPECT_EQ(findings(read(replaced(log_, "\n", "  \r 50%|##  |\r"))), clean_);
  EXPECT_EQ(findings(read("\xef\xbb\xbf" + replaced(log_, "\n", "\r\n"))), clean_);
  EXPECT_EQ(findings(read(string_view(log_).substr(0, log_.size() - 1))), clean_);

  int count = 0;
  const Report noisy = read(each_line(log_, [&](const string& line) {
    return fmt::format("{}\nstep {}: loss 0.5\n\n", line, ++count);
  }));
  EXPECT_EQ(findings(noisy), clean_);
  EXPECT_THAT(skipped(noisy), ElementsAre(fmt::format("line of other output: {}", count)));
}

TEST_P(AnyRelease, ReadsThroughWhatIsAroundEachLine) {
  for (const char* around :
       {"[default0]:{0}", "3: {0}", "[1,0]<stderr>:{0}", "trainer-1  | {0}",
        "[pod/job-0/main] 2027-01-02T10:00:00.{1}Z {0}",
        "job\tstep\t2027-01-02T10:00:00.{1:07}Z {0}", "[2027-01-02 10:00:00,{1}] INFO - {0}",
        "Jan  2 10:00:00 node python[7]: {0}", "2027-01-02T10:00:00.{1}Z stderr F {0}",
        "\x1b[1;31m{0}\x1b(B\x1b[m\x1b[K", "\x1b]0;title\a\x1b[2K\x1b[?25l{0}", "[31m{0}[0m",
        "\x1b[36m(Worker pid=7)\x1b[0m {0}\x1b[32m [repeated {1}x across cluster]\x1b[0m",
        "[36m(Worker pid=7)[0m {0}[32m [repeated 2x across cluster][0m",
        "(Worker pid=7) {0} [repeated 2x across cluster] (Ray does so. See it for more "
        "options.)"}) {
    int count = 0;
    const auto wrapped = [&](const string& line) {
      return fmt::format(fmt::runtime(around), line, count += 7) + "\n";
    };
    EXPECT_EQ(findings(read(each_line(log_, wrapped), {}, 999)), clean_) << around;
  }
}

TEST_P(AnyRelease, JoinsThePiecesInAContainersLog) {
  const auto docker = [](const string& line) {
    const string whole = line + string(16 << 10, ' ');
    return fmt::format(R"({{"log":{},"stream":"stderr"}})"
                       "\n"
                       R"({{"log":"loss 0.5\n","stream":"stdout"}})"
                       "\n"
                       R"({{"log":"\n","stream":"stderr"}})"
                       "\n",
                       as_json(contains(line, "0/1") ? whole : line));
  };
  const auto cri = [](const string& line) {
    return fmt::format("{0} stderr P {1}\n{0} stdout F loss 0.5\n{0} stderr F {2}\n",
                       "2027-01-02T10:00:00.5+01:00", line.substr(0, line.size() / 2),
                       line.substr(line.size() / 2));
  };
  const auto collected = [](const string& line) {
    return fmt::format(R"({{"severity": "ERROR", "textPayload": {}}})", as_json(line)) + "\n";
  };
  EXPECT_EQ(findings(read(each_line(log_, docker))), clean_);
  EXPECT_EQ(findings(read(each_line(log_, cri))), clean_);
  EXPECT_EQ(findings(read(each_line(log_, collected))), clean_);
}

TEST_P(AnyRelease, TellsTasksWithOnePidApartByTheirLabels) {
  for (const char* label : {"[default{}]:", " {}: ", "[1,{}]<stderr>:", "job-{}  | ",
                            "[pod/job-{}/main] ", "(Worker pid=7, ip=10.0.0.{}) "}) {
    const Report report = read(each_line(log_, [&](const string& line) {
      const string form = label + string("{}\n");
      return fmt::format(fmt::runtime(form), 0, line) + fmt::format(fmt::runtime(form), 1, line);
    }));
    EXPECT_EQ(report.processes.size(), 2) << label;
    EXPECT_EQ(report.totals().recompiles, 3) << label;
  }
}

TEST(Pastes, NeedNoEntryIds) {
  const Report report = read(fixture("no_entry_ids.log"));
  EXPECT_EQ(report.totals().recompiles, 2);
  EXPECT_THAT(to_text(report), HasSubstr("images: stride[1] 1 -> 32"));
  EXPECT_THAT(to_text(report), HasSubstr("labels: dtype int64 -> int32"));
}

TEST(Pastes, NeedNoFinalNewline) {
  const string log = fixture("no_final_newline.log");
  EXPECT_THAT(causes(read(log), 1), ElementsAre("mode: no longer 'a'"));

  const Report cut = read(log.substr(0, log.size() - 1));
  EXPECT_EQ(cut.totals().recompiles, 1);
  EXPECT_THAT(causes(cut, 1), ElementsAre("the log does not say what changed"));
  EXPECT_THAT(skipped(cut), ElementsAre("record cut short: 1"));
}

TEST(Pastes, MayHaveColourAndRaysSuffix) {
  const string coloured = fixture("colour_around_lines.log");
  const Report plain = read(replaced(replaced(coloured, "\x1b[31m", ""), "\x1b[0m", ""));
  EXPECT_THAT(causes(plain, 3), ElementsAre("grad_mode: changed"));
  EXPECT_EQ(findings(read(coloured)), findings(plain));
  EXPECT_EQ(findings(read(fixture("ray_suffix.log"))), findings(plain));
}

TEST(Reasons, ForAnotherDeviceIndexAreOneCause) {
  using namespace std::string_view_literals;
  const auto cause = [](string_view values) {
    const auto reason = fmt::format(
        "- 0/0: tensor 'x' Tensor device index mismatch. Expected device index to be {}", values);
    return causes(read(recompile({reason})), 1);
  };
  EXPECT_THAT(cause("\0, actual \1"sv), ElementsAre("x: device index 0 -> 1"));
  EXPECT_THAT(cause("\t, actual \0"sv), ElementsAre("x: device index 9 -> 0"));
  EXPECT_THAT(cause("3, actual 12"), ElementsAre("x: device index 3 -> 12"));
  EXPECT_THAT(cause("\1, actual "), ElementsAre("x: device index no longer 1"));
  EXPECT_THAT(cause(""), ElementsAre("x: device index changed"));
}

TEST(Reasons, WithoutIdsAreOneForEachEntryOfAVerboseList) {
  const Report report = read(recompile({"guard 0 failures:", "- L['a'] == 1", "- L['b'] == 1", "",
                                        "guard 1 failures:", "- ___check_global_state()"},
                                       "[0/2] [__recompiles_verbose]"));
  const report::Explanation& explanation = report.functions.at(0).compiles.at(2).explanation;
  EXPECT_THAT(causes(report, 2), ElementsAre("a: no longer 1"));
  ASSERT_EQ(explanation.others.size(), 1);
  EXPECT_EQ(explanation.others[0].summary, "global state: changed");
}

TEST(OldReleases, CountByTheirGuardsAlone) {
  const string log = each_line(fixture("2.1.stderr"), [](const string& line) {
    return contains(line, "__guards") ? line + "\n" : "";
  });
  EXPECT_EQ(read(log).totals().recompiles, 3);
}

TEST(OldReleases, HitTheLimitWithoutAnId) {
  const string warning = each_line(
      "torch._dynamo hit config.cache_size_limit (3)\n   function: 'forward' (/app/program.py:9)",
      [](const string& line) {
        return "[2024-01-02 10:00:00,000] torch._dynamo.convert_frame: [WARNING] " + line + "\n";
      });
  for (const string& log : {warning, fixture("2.1.stderr") + warning}) {
    const Report report = read(log);
    ASSERT_EQ(report.functions.size(), 1);
    EXPECT_TRUE(report.functions[0].hit_limit());
    EXPECT_EQ(report.totals().recompiles, 3);
  }
}

TEST(UnknownLayouts, AreNotTakenForOtherOutput) {
  const string log = fixture("no_final_newline.log"), first = log.substr(0, log.find('\n'));
  for (const string line : {
           "DEBUG:torch._dynamo.guards.__recompiles:Recompiling function f in a.py:1",
           "torch._dynamo hit config.recompile_limit (8)",
           R"({"dynamo_start": {}, "frame_id": 0, "frame_compile_id": 1})",
       })
    EXPECT_EQ(unread("loss 0.5\r\n" + line + "\n").recompiles.first, "log:2") << line;
  EXPECT_EQ(unread(R"({"other": )" + as_json(first) + "}\n").recompiles.count, 1);
  EXPECT_EQ(unread(log + "\nRecompileError: Recompiling function f in a.py:1").recompiles.count, 0);
}

} // namespace
} // namespace guardjit::tools
