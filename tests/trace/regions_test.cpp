#include "support.h"

namespace guardjit::native {
namespace {

class Regions : public testing::Test {
protected:
  static Value layers(std::initializer_list<double> scales) {
    Value list = Value::list();
    for (const double scale : scales)
      list.append(Value::dict({{"w", ramp({2}, scale + double(list.size()))}, {"scale", scale}}));
    return list;
  }
  /// Returns how many times the block was traced.
  template <class... Values>
  static std::size_t check(const Function& f, const Values&... values) {
    const std::string result = text(f(values...));
    EXPECT_EQ(result, text(f.eager(values...)));
    EXPECT_EQ(break_of(f), "");
    return f.compiles().back().regions_traced;
  }

  const Function block =
      jit([](auto x, auto layer) { return x * layer["w"] / x.size(0) + layer["scale"]; });
  const Function stack = jit([this](Var x, auto all) {
    for (const Var& layer : all.items())
      x = block(x, layer);
    return x;
  });
};

TEST_F(Regions, AreTracedOnceAndGuardedAtEachCall) {
  EXPECT_EQ(check(stack, ramp({3, 2}), layers({1, 1, 1, 1})), 1);
  EXPECT_EQ(stack.compiles()[0].regions_reused, 3);
  EXPECT_EQ(check(stack, ramp({5, 2}), layers({1, 1, 1, 1})), 1);
  check(stack, ramp({7, 2}), layers({1, 1, 1, 1}));
  EXPECT_EQ(stack.stats().compiles, 2);
  EXPECT_EQ(check(stack, ramp({7, 2}), layers({1, 1, 2, 1})), 2);
  EXPECT_THAT(stack.compiles().back().dynamic,
              Contains(Source::local("arg1").item(2).item("scale")));
  EXPECT_EQ(block.stats().compiles, 0);
}

TEST_F(Regions, AreTracedAgainWhereReuseWouldBeWrong) {
  const auto writes = jit([&](auto x, auto all) {
    const Var first = block(x, all[0]);
    all[1].set("w", x);
    return block(first, all[1]);
  });
  EXPECT_EQ(check(writes, ramp({2}), layers({1, 1})), 2);

  const auto captures = jit([](auto x, auto all) {
    Var w = all[0]["w"];
    const auto scale = jit([&](auto y) { return y * w; });
    const Var first = scale(x);
    w = all[1]["w"];
    return scale(first);
  });
  EXPECT_EQ(check(captures, ramp({2}), layers({1, 1})), 2);

  const auto overlaps = jit([&](auto x, auto all) {
    const Var first = block(all[0]["w"], all[0]);
    return first + block(x, all[1]);
  });
  EXPECT_EQ(check(overlaps, ramp({2}, 5), layers({1, 1})), 2);
}

TEST_F(Regions, ClosuresSeeTheirVariablesChange) {
  const auto f = jit([](Var x, auto all) {
    Var factor;
    const auto scale = jit([&](auto y) { return y * factor; });
    const auto shift = jit([](auto y) { return y + 1; });
    for (const Var& layer : all.items()) {
      factor = layer["scale"] * 2;
      x = shift(scale(x));
    }
    return x;
  });
  EXPECT_EQ(check(f, ramp({2}), layers({1, 2, 3})), 4);
  EXPECT_EQ(f.compiles()[0].regions_reused, 2);
}

} // namespace
} // namespace guardjit::native
