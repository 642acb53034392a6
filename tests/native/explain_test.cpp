#include <guardjit/native/cache.h>

#include <gmock/gmock.h>

namespace guardjit::native {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

std::vector<std::string> causes(const report::Explanation& explanation) {
  std::vector<std::string> texts;
  std::ranges::transform(explanation.causes, std::back_inserter(texts), &report::Cause::text);
  return texts;
}

class ExplainCall : public testing::Test {
protected:
  /// Guards each layer's flag, the mode, and the tensor.
  void compile() {
    const auto hit = cache.lookup_or_compile(layers, mode, x, [&](TracingContext& context) {
      const Source list = Source::local("layers");
      context.add_guard(list, LengthIs{std::ssize(layers)});
      for (std::size_t i = 0; i < layers.size(); ++i)
        context.add_guard(list.item(i), Equals{layers[i]});
      context.add_guard(Source::local("mode"), Equals{mode});
      context.add_guard(Source::local("x"), same_tensor(x));
      return 0;
    });
    ASSERT_TRUE(hit);
  }
  report::Explanation explain() const { return cache.explain_call(layers, mode, x); }

  Cache<int(const std::vector<int>&, const std::string&, const TensorView&)> cache{
      "layers", "mode", "x", {}, {.name = "forward"}};
  std::vector<int> layers = {1, 1, 1, 1};
  std::string mode = "sum";
  TensorView x = TensorView::contiguous(DType::Float32, {2, 3});
};

TEST_F(ExplainCall, NamesEveryCauseAgainstTheNearestEntry) {
  compile();
  mode = "max";
  x = TensorView::contiguous(DType::Float32, {4, 3});
  compile();

  layers = {0, 0, 1, 1};
  mode = "mean";
  x = TensorView::contiguous(DType::Float64, {2, 5});
  const report::Explanation explanation = explain();
  EXPECT_FALSE(explanation.hit);
  EXPECT_THAT(explanation.entry, testing::EndsWith("/0"));
  EXPECT_THAT(causes(explanation),
              UnorderedElementsAre("layers[*]: 1 -> 0, 2 places", "mode: 'sum' -> 'mean'",
                                   "x: dtype float32 -> float64", "x: size[1] 3 -> 5"));
  EXPECT_EQ(explanation.others.size(), 1U);
  EXPECT_THAT(explanation.call_site.file, HasSubstr("explain_test.cpp"));
  EXPECT_THAT(explanation.causes[0].line.file, HasSubstr("explain_test.cpp"));
  EXPECT_THAT(report::to_text(explanation), HasSubstr("forward"));
  EXPECT_EQ(cache.stats().misses, 2U);
}

TEST_F(ExplainCall, LeavesOutWhatCannotBeReached) {
  compile();
  layers.clear();
  EXPECT_THAT(causes(explain()), ElementsAre("layers: length 4 -> 0"));
}

TEST_F(ExplainCall, NamesTheEntryThatIsHit) {
  EXPECT_FALSE(explain().hit);
  compile();
  EXPECT_TRUE(explain().hit);
  EXPECT_EQ(explain().entry, cache.lookup(layers, mode, x).id().text());
}

TEST(ExplainAll, RunsNoCallbackAfterAFailure) {
  Cache<int(const std::vector<int>&)> cache("xs");
  const Source xs = Source::local("xs");
  const auto hit = cache.lookup_or_compile({1}, [&](TracingContext& context) {
    context.add_guard(xs, LengthIs{1});
    context.add_guard(xs, callback("positive", [](const std::vector<int>& v) { return v[0] > 0; }));
    return 0;
  });
  EXPECT_THAT(causes(cache.explain_call({})), ElementsAre("xs: length 1 -> 0"));
  EXPECT_THAT(causes(cache.explain_call({-1})), ElementsAre("positive(xs): the callback failed"));
}

} // namespace
} // namespace guardjit::native
