#include "torch_hints.h"

#include <guardjit/report/render.h>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>

namespace guardjit::report {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using Differences = std::vector<Difference>;

Difference change(std::string source, Kind kind, std::string expected, std::string actual) {
  return {.source = std::move(source),
          .kind = kind,
          .dimension = kind == Kind::Size ? std::optional(0) : std::nullopt,
          .expected = std::move(expected),
          .actual = std::move(actual)};
}

Explanation miss(Differences differences) {
  const Comparison entries[] = {{"0/0", std::move(differences)}};
  return analyze("f", entries, torch_hint);
}

std::vector<std::string> causes(Differences differences) {
  std::vector<std::string> texts;
  for (const Cause& cause : miss(std::move(differences)).causes)
    texts.push_back(cause.text());
  return texts;
}

std::string layer(int index, std::string_view rest) {
  return fmt::format("L['self']._modules['layers']._modules['{}']{}", index, rest);
}

Report report_of(const std::vector<std::pair<double, Differences>>& recompiles) {
  Function function{.definition = {"model.py", 3, "f"}, .compiles = {{.id = "0/0", .seconds = 9}}};
  for (const auto& [seconds, differences] : recompiles)
    function.compiles.push_back({.id = fmt::format("0/{}", function.compiles.size()),
                                 .seconds = seconds,
                                 .explanation = miss(differences)});
  function.entries = function.compiles.size();
  return {.functions = {function}};
}

TEST(Spelling, IsTheUsers) {
  const std::pair<const char*, const char*> cases[] = {
      {"L['self']._modules['layers']._modules['3'].scale", "self.layers[3].scale"},
      {"L['m']._parameters['weight']", "m.weight"},
      {"L['m']._modules['a-b']._buffers['mean']", "m['a-b'].mean"},
      {"L['m'].__dict__['k']", "m.k"},
      {"list(L['m'].__dict__['_modules'].values())[2].k", "m[2].k"},
      {"getattr(L['m'].blocks, '0').k", "m.blocks[0].k"},
      {"L['kwargs']['input_ids']", "kwargs['input_ids']"},
      {"G['__import_torch_dot_nn'].Linear", "torch.nn.Linear"},
      {"G['__builtins_dict___12']['len']", "len"},
      {"list(dict.keys(L['d']))[0]", "list(d)[0]"},
      {"dict.__getitem__(L['d'], 'a, b')", "d['a, b']"},
      {"___as_tensor(L['lr']).item()", "lr.item()"},
      {"2*L['x'].size()[0] == L['y'].size()[1]", "2*x.size(0) == y.size(1)"},
      {"L['s'] == \"L['x']\"", "s == \"L['x']\""},
      {"URL['x'] + a.L['y']", "URL['x'] + a.L['y']"},
      {"L['\xc3\xa9']", "\xc3\xa9"},
      {")] L['x", ")] L['x"},
  };
  for (const auto& [source, spelled] : cases)
    EXPECT_EQ(user_spelling(source), spelled);
}

TEST(UserLine, SkipsLibraries) {
  const Line user{"/home/me/torch/train.py", 7},
      torch{"/src/pytorch/torch/nn/modules/module.py", 1},
      library{"C:\\env\\Lib\\site-packages\\transformers\\utils\\generic.py", 2};
  EXPECT_EQ(user_line(std::vector<Line>{{"main.py", 1}, user, library, torch}), user);
  EXPECT_EQ(user_line(std::vector{torch, library, torch}), library);
  EXPECT_FALSE(user_line({}));
}

TEST(Analysis, PicksTheNearestEntryByCausesNotPlaces) {
  Differences training;
  for (int i = 0; i < 32; ++i)
    training.push_back(change(layer(i, ".training"), Kind::Bool, "True", "False"));
  const Difference size = change("L['x']", Kind::Size, "2", "3");
  const Comparison entries[] = {{"0/0", training},
                                {"0/1", {size, change("L['s']", Kind::Str, "'a'", "'b'")}},
                                {"0/2", {size}, true}};
  EXPECT_EQ(to_text(analyze("f", entries)),
            "Miss: this call of f differs from entry 0/0, the nearest, in 1 way\n"
            "  self.layers[*].training: True -> False, 32 places\n"
            "  entry 0/1: x: size[0] 2 -> 3, and 1 more cause\n"
            "  entry 0/2: x: size[0] 2 -> 3");
}

TEST(Analysis, TellsHitsAndFirstCalls) {
  const Comparison entries[] = {{"0/0", {change("L['n']", Kind::Int, "1", "2")}}, {"0/1"}};
  EXPECT_EQ(to_text(analyze("f", entries)), "Hit: this call of f fits entry 0/1");
  EXPECT_EQ(to_text(analyze("f", {})), "Miss: there is no entry of f yet");
}

TEST(Analysis, FoldsOnlyWhatIsAlike) {
  Differences training, half;
  for (int i = 0; i < 2; ++i)
    for (const std::string part : {"", "._modules['mlp']", "._modules['mlp']._modules['drop']"}) {
      training.push_back(change(layer(i, part + ".training"), Kind::Bool, "True", "False"));
      half.push_back(change(layer(i, part + "._parameters['w']"), Kind::Dtype, "float32", "half"));
    }
  EXPECT_THAT(causes(training), ElementsAre("self.layers[*].*.training: True -> False, 6 places"));
  EXPECT_THAT(causes(half), ElementsAre("self.layers[*].*.w: dtype float32 -> half, 6 places"));
  EXPECT_THAT(causes({change(layer(0, ".k[7]"), Kind::Int, "1", "2"),
                      change(layer(1, ".k[7]"), Kind::Int, "3", "4")}),
              ElementsAre("self.layers[*].k[7]: 1 -> 2 and the like, 2 places"));
  EXPECT_EQ(
      causes({change("L['m'].a", Kind::Int, "1", "2"), change("L['m'].b", Kind::Int, "1", "2"),
              change("L['m'].c", Kind::Int, "1", "2")})
          .size(),
      3);
}

TEST(Analysis, DropsConsequencesOnly) {
  const Difference size = change("L['x']", Kind::Size, "2", "3");
  EXPECT_THAT(causes({size, change("L['x']", Kind::Stride, "[1, 2]", "[1, 3]")}),
              ElementsAre("x: size[0] 2 -> 3"));
  EXPECT_THAT(causes({size, change("L['x']", Kind::Stride, "[4, 1]", "[1, 3]")}),
              ElementsAre("x: size[0] 2 -> 3", "x: stride [4, 1] -> [1, 3]"));

  const Difference keys = change("L['x']", Kind::DispatchKeys, "CPU, AutogradCPU", "CPU");
  const Difference mode = change("inference_mode", Kind::Setting, "False", "True");
  EXPECT_THAT(causes({keys}), ElementsAre("x: dispatch keys AutogradCPU -> no AutogradCPU"));
  EXPECT_THAT(causes({keys, mode}), ElementsAre("inference_mode: False -> True"));
  EXPECT_EQ(causes({change("L['x']", Kind::DispatchKeys, "CPU", "CPU, Conjugate"), mode}).size(),
            2);
}

TEST(Hints, AreWithheldWhereTheyWouldNotHelp) {
  const auto hint = [](Difference difference) {
    const Hint* found = miss({std::move(difference)}).causes[0].hint;
    return found ? found->name : "";
  };
  Difference size = change("L['x']", Kind::Size, "2", "3");
  EXPECT_THAT(miss({size}).causes[0].fix, HasSubstr("mark_dynamic(x, 0)"));
  const Comparison without_hints[] = {{"0/0", {size}}};
  EXPECT_FALSE(analyze("f", without_hints).causes[0].hint);
  size.is_exact_size = true;
  EXPECT_EQ(hint(size), "");
  EXPECT_EQ(hint(change("L['x']", Kind::Size, "2", "1")), "");
  EXPECT_EQ(hint(change("L['m']._parameters['w']", Kind::Size, "2", "3")), "");
  EXPECT_EQ(hint(change("L['x']", Kind::Dtype, "float32", "float64")), "");
  EXPECT_EQ(hint(change("L['o'].param_groups[0]['lr']", Kind::Float, "0.1", "0.2")),
            "float_to_tensor");
  EXPECT_EQ(hint(change("L['o'].param_groups[0]['eps']", Kind::Float, "0.1", "0.2")), "");
  EXPECT_EQ(hint(change("L['self'].step", Kind::Int, "1", "2")), "");
  EXPECT_EQ(hint(change("L['fn']", Kind::Function, "sin", "cos")), "");
}

TEST(Report, RanksCausesByTimeLost) {
  const auto step = [](int n) {
    return change("L['n']", Kind::Int, std::to_string(n), std::to_string(n + 1));
  };
  const Difference text = change("L['s']", Kind::Str, "'a'", "'b'");
  EXPECT_EQ(to_text(report_of({{1, {step(0)}}, {2, {step(1), text}}, {4, {text}}})),
            "3 recompiles, 7.0 s lost (4 compiles of 1 function in 16.0 s)\n\n"
            "1. s: 'a' -> 'b'  (2 recompiles, 5.0 s)\n"
            "2. n: 0 -> 1 -> 2  (2 recompiles, 2.0 s)\n\n"
            "f (model.py:3): 4 entries, 3 recompiles, 16.0 s compiling");
}

TEST(Report, SaysWhatTheSameGraphsCost) {
  const Difference name = change("L['s']", Kind::Str, "'a'", "'b'");
  Report report = report_of({{1, {name}}, {2, {name}}, {4, {name}}});
  EXPECT_THAT(to_text(report, {.full = true}), Not(HasSubstr("graph")));
  std::vector<Compile>& compiles = report.functions[0].compiles;
  compiles[1].same_graph_as = compiles[3].same_graph_as = "0/0";
  for (const std::string& text : {to_text(report, {.full = true}), to_html(report, Html::Page)})
    for (const char* part :
         {"2 recompiles gave a graph that had been compiled, and took 5.0 s",
          "3 recompiles, 2 to the same graph, 7.0 s", "3 recompiles (2 to the same graph, 5.0 s)",
          "recompiled in 4.0 s, to the same graph as 0/0"})
      EXPECT_THAT(text, HasSubstr(part));
  for (const char* part : {R"("same_graph_as": "0/0")", R"("same_graph_as": null)",
                           R"("same_graphs": 2)", R"("same_graph_seconds": 5.0)"})
    EXPECT_THAT(to_json(report), HasSubstr(part));
}

TEST(Report, FitsAScreenUnlessAskedForAll) {
  std::vector<std::pair<double, Differences>> recompiles;
  recompiles.reserve(50);
  for (int i = 0; i < 50; ++i)
    recompiles.push_back({1.0 * i, {change(fmt::format("L['x{}']", i), Kind::Size, "2", "3")}});
  Report report = report_of(recompiles);
  report.functions.resize(20, report.functions[0]);
  EXPECT_LE(std::ranges::count(to_text(report), '\n'), 24);
  EXPECT_THAT(to_text(report), Not(HasSubstr("x0:")));
  EXPECT_THAT(to_text(report, {.full = true}), HasSubstr("x0:"));
}

TEST(Output, KeepsUsersTextAsText) {
  const std::string nasty = "<script>\x1b[2J\xff\"{}";
  Difference difference = change(nasty, Kind::Str, nasty, "b");
  difference.line = {nasty, 1, nasty, nasty};
  Report report = report_of({{1, {difference}}});
  report.functions[0].definition = difference.line;
  mark_changes(report.functions[0].compiles[1].tree, {&difference, 1});

  EXPECT_THAT(to_text(report, {.full = true}), Not(HasSubstr("\x1b")));
  EXPECT_THAT(to_text(report, {.colour = true}), HasSubstr("\x1b[1m<script>\\x1b[2J"));
  EXPECT_THAT(to_json(report), HasSubstr("<script>\\u001b[2J\xef\xbf\xbd\\\"{}"));
  const std::string fragment = to_html(report, Html::Fragment);
  EXPECT_THAT(fragment, HasSubstr("&#60;script&#62;"));
  EXPECT_THAT(fragment, Not(HasSubstr("<script")));
  EXPECT_THAT(fragment, Not(HasSubstr(" id=")));
}

} // namespace
} // namespace guardjit::report
