// Graph breaks, failed compiles and the lines that they name, from logs.

#include "reading.h"

namespace guardjit::tools {
namespace {

using report::GraphBreak;
using report::Line;

string logged(string_view text, string_view tag = "[0/0] [__graph_breaks] ") {
  return each_line(text, [&](const string& line) { return string(tag) + line + "\n"; });
}

TEST(Breaks, AreListedOnce) {
  const Report report = read(fixture("graph_breaks.stderr"));
  ASSERT_EQ(report.graph_breaks.size(), 3);
  const GraphBreak& branch = report.graph_breaks[1];
  EXPECT_EQ(branch.line, (Line{"/app/net.py", 12, "f", "if x.sum() > 0:"}));
  EXPECT_EQ(branch.kind, "Data-dependent branching");
  EXPECT_EQ(branch.reason, "Detected data-dependent branching (e.g. `if my_tensor.sum() > 0:`)");
  EXPECT_FALSE(branch.call_site || branch.runs || branch.skips_function);
  EXPECT_TRUE(report.graph_breaks[2].skips_function);
  EXPECT_THAT(to_text(report), testing::StartsWith("3 graph breaks, in a log that lists no"));
  EXPECT_THAT(report.skipped, IsEmpty());
}

TEST(Breaks, AreReadInEveryLayout) {
  const string stack = "  File \"/app/net.py\", line 3, in f\n    g(x)\n"
                       "  File \"/env/site-packages/lib.py\", line 9, in g\n    x.item()\n";
  const string traced = stack + "Traceback (most recent call last):\n"
                                "  File \"/env/site-packages/torch/_dynamo/exc.py\", line 1, in h\n"
                                "torch._dynamo.exc.Unsupported: item";
  for (const string& record : {
           "Graph break: item from user code at:\n" + stack,
           "Graph break: from user code at:\n" + traced,
           "Graph break: skip: from user code at:\n" + traced,
           "Graph break (details suppressed) in user code at /env/site-packages/lib.py:9\n"
           "Reason: Unsupported: item\n"
           "Graph break in user code at /env/site-packages/lib.py:9\n"
           "Reason: Unsupported: item\nUser code traceback:\n" +
               stack,
       }) {
    const Report report = read(logged(record));
    ASSERT_EQ(report.graph_breaks.size(), 1) << record;
    const GraphBreak& found = report.graph_breaks[0];
    EXPECT_EQ(found.line, (Line{"/env/site-packages/lib.py", 9, "g", "x.item()"})) << record;
    EXPECT_EQ(found.call_site, (Line{"/app/net.py", 3, "f", "g(x)"})) << record;
    EXPECT_EQ(found.reason, "item") << record;
    EXPECT_EQ(found.skips_function, contains(record, "skip: ")) << record;
  }
}

TEST(Breaks, NameTheRanksThatMetThemAndStayText) {
  const string common = "Graph break in user code at a.py:1\nReason: r";
  const string own = "Graph break in user code at <i>.py:2\nReason: <script>";
  const Report report = read(logged(common, "[rank0]:[__graph_breaks] ") +
                             logged(common + "\n" + own, "[rank1]:[__graph_breaks] "));
  EXPECT_THAT(to_text(report), HasSubstr("Graph break at a.py:1\n"));
  EXPECT_THAT(to_text(report), HasSubstr("Graph break at <i>.py:2  (on rank 1)\n"));
  const string page = to_html(report, report::Html::Fragment);
  EXPECT_THAT(page, HasSubstr("&#60;script&#62;"));
  EXPECT_THAT(page, HasSubstr("&#60;i&#62;.py:2"));
}

TEST(ResumeFunctions, AreNamedAfterTheirBreak) {
  for (const string name : {"torch_dynamo_resume_in_look_at_at_21", "<resume in look_at>"}) {
    const Report report =
        read(logged(fmt::format("Recompiling function {0} in /app/net.py:21\n- 0/0: n == 1", name),
                    "[0/1] [__recompiles] "));
    EXPECT_EQ(report.functions.at(0).definition,
              (Line{"/app/net.py", 21, "look_at, after the break at line 21"}));
  }
}

TEST(Errors, AreSummedUpInOneLine) {
  using report::error_summary;
  EXPECT_EQ(error_summary("backend='b' raised:\nValueError: no\n\nSet A=1 for more"),
            "backend='b' raised: ValueError: no");
  EXPECT_EQ(error_summary("Title\n  Explanation: It is `a. b`, i.e. bad. More.\n  Hint: No."),
            "Title: It is `a. b`, i.e. bad");
  EXPECT_EQ(error_summary("Title\n  Explanation: It ran: f(*(), **{}): got KeyError('k')"),
            "Title: KeyError('k')");
  EXPECT_LT(error_summary(string(100'000, 'x')).size(), 2000);
}

TEST(Errors, AreShownBelowTheCostliestFunctions) {
  Report report{.functions = std::vector<report::Function>(9)};
  report.functions.back().compiles = {
      {.outcome = report::Compile::Outcome::Failed, .failure = "ValueError: no"}};
  EXPECT_THAT(to_text(report),
              testing::EndsWith("  failed: ValueError: no\n... and 4 more functions"));
}

TEST(Paths, AreLengthenedOnlyIfCertain) {
  Paths paths;
  for (const char* file : {"/app/net.py", "/app/resnet.py", "/a/lib/x.py", "/b/lib/x.py"})
    paths.add({file});
  paths.add({"/app/validate.py", 1, "check"});
  const auto whole = [&](Line line) {
    paths.lengthen(line);
    return line.file;
  };
  EXPECT_EQ(whole({"pp/net.py"}), "/app/net.py");
  EXPECT_EQ(whole({"net.py", 1, "f"}), "/app/net.py");
  EXPECT_EQ(whole({"alidate.py", 1, "check"}), "/app/validate.py");
  EXPECT_EQ(whole({"date.py", 1, "parse"}), "date.py");
  EXPECT_EQ(whole({"lib/x.py"}), "lib/x.py");
}

TEST(Paths, ComeFromAnywhereInTheLog) {
  const Report report = read(
      logged("Recompiling function f in /app/main.py:1\n- 0/0: n == 1  # n + 1  # pp/net.py:4 in g",
             "[0/1] [__recompiles] ") +
      logged("Recompiling function h in /app/net.py:9", "[1/1] [__recompiles] "));
  EXPECT_EQ(report.functions.at(0).compiles.at(1).explanation.causes.at(0).line.file,
            "/app/net.py");
}

} // namespace
} // namespace guardjit::tools
