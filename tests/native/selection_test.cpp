#include "net.h"

#include <gtest/gtest.h>

#include <random>

namespace guardjit::native {
namespace {

const Source x = Source::local("x");

Value tensor(const std::vector<std::int64_t>& sizes, DType dtype = DType::Float32) {
  return TensorView::contiguous(dtype, sizes);
}

TEST(Selection, PrefersFewerSymbolsThenAge) {
  Cache<int(const Value&)> cache("x");
  const auto add = [&](int number, const Value& input, std::initializer_list<std::size_t> dynamic,
                       std::int64_t most) {
    GuardsSet guards = {{x, same_tensor(input.as_tensor(), dynamic)}};
    // This number is a dynamic dimension already, and counts once.
    guards.add(ShapeExpr(x.size(0)) <= most);
    return add_entry(cache, guards, number, input);
  };
  add(0, tensor({2, 2}), {0, 1}, 3);
  const CompileId older = add(1, tensor({4, 2}), {0}, 5);
  add(2, tensor({6, 2}), {0}, 7);
  EXPECT_EQ(*cache.lookup(tensor({2, 3})), 0);
  EXPECT_EQ(*cache.lookup(tensor({2, 2})), 1);
  cache.invalidate(older);
  EXPECT_EQ(*cache.lookup(tensor({2, 2})), 2);
}

TEST(Selection, TakesTheCountThatATraceStates) {
  Cache<int(int)> cache("x");
  for (const int most : {1, 2})
    ASSERT_TRUE(cache.lookup_or_compile(most, [&](TracingContext& trace) {
      trace.add_guard(ShapeExpr(x) <= most);
      trace.symbol_count = 5 - most;
      return most;
    }));
  EXPECT_EQ(*cache.lookup(0), 2);
}

/// The programs of several entries, and what a selector leaves of them.
class Choice {
public:
  explicit Choice(const std::vector<GuardsSet>& entries) {
    for (const GuardsSet& guards : entries) {
      programs_.push_back(build_program(guards, NativeHost().argument<Value>("x")).value());
      points_.push_back(find_switch_points(programs_.back()));
    }
  }

  std::vector<std::uint32_t> candidates(const Value& input) const {
    std::vector<Selector::Entry> entries(programs_.size());
    for (std::size_t i = 0; i < entries.size(); ++i)
      entries[i] = {&programs_[i], points_[i]};
    const Selector selector(entries, 1);
    ir::Word roots[] = {ir::to_word(&input), 0};
    const auto left = selector.candidates(roots);
    return {left.begin(), left.end()};
  }

private:
  std::vector<ir::Program> programs_;
  std::vector<std::vector<ir::SwitchPoint>> points_;
};

Predicate exact_predicate(const Value& value) {
  if (value.kind() == Kind::Tensor)
    return same_tensor(value.as_tensor());
  if (value.kind() == Kind::List)
    return LengthIs{std::int64_t(value.size())};
  return Equals{value.to_constant()};
}

TEST(Selection, SwitchesOnEachKindOfWord) {
  const std::vector<Value> families[] = {
      {1, 2, 3, 4},
      {0.0, -0.0, 0.5, 2.0},
      {Value(), true, 1, 1.0},
      {"", "a", std::string("a\0", 2), "sigmoid"},
      {Value::list(), Value::list({1}), Value::list({1, 2}), Value::list({1, 2, 3})},
      {tensor({2, 1}), tensor({2, 2}), tensor({2, 3}), tensor({2, 4})},
      {tensor({2}), tensor({2}, DType::Int8), tensor({2}, DType::Bool), tensor({2}, DType::Int32)}};
  for (const auto& values : families) {
    std::vector<GuardsSet> entries(values.size());
    for (std::size_t i = 0; i < values.size(); ++i)
      entries[i].add(x, exact_predicate(values[i]));
    const Choice choice(entries);
    for (std::uint32_t i = 0; i < values.size(); ++i)
      EXPECT_EQ(choice.candidates(values[i]), std::vector{i}) << entries[i][0].text();
  }
}

// In each pair, the checks that make the first safe to read would do for the second too.
TEST(Selection, ProbesKeepTheChecksThatTwoSourcesShare) {
  const Value ints = Value::list({8});
  const std::tuple<Guard, Source, Value> cases[] = {
      {{x.item(-1), TypeIs{"tensor"}}, x.item(0).size(0), ints},
      {{x.item(0).retag(SourceKind::LocalFsdpModule), TypeIs{"tensor"}}, x.item(0).size(0), ints},
      {{x.item(0).type(), Equals{"tensor"}}, x.item(0).size(0), ints},
      {{x.key_at(0), TypeIs{"str"}}, x.value_at(0), Value::dict()}};
  for (const auto& [first, second, input] : cases) {
    std::vector<GuardsSet> entries;
    for (const int number : {1, 2, 3}) {
      entries.push_back({first, {x, same_type(input)}, {second, Equals{number}}});
      if (input.kind() == Kind::List)
        entries.back().add(x, LengthIs{1});
    }
    EXPECT_EQ(Choice(entries).candidates(input).size(), 3U) << first.text();
  }
}

class Generator {
public:
  explicit Generator(unsigned seed) : random_(seed) {}

  int below(std::size_t limit) { return int(random_() % limit); }

  Value input() {
    const Value modes[] = {Value(), true, 0, 1, 0.5, "sum", "a long name", Value::list({1})};
    const Value data = tensor({1 + below(4), 1 + below(3)}, DType(below(2)));
    return below(16) ? Value::list({modes[below(std::size(modes))], below(8) ? data : Value(7)})
                     : modes[below(std::size(modes))];
  }

  /// Guards that pass on `input`, and how many symbols they leave.
  std::pair<GuardsSet, int> trace(const Value& input) {
    GuardsSet guards = {{x, same_type(input)}};
    if (input.kind() != Kind::List)
      return {guards, 0};
    guards.add(x, exact_predicate(input));
    if (below(4))
      guards.add(x.item(0), exact_predicate(input[0]));
    if (input[-1].kind() != Kind::Tensor) {
      guards.add(x.item(-1), same_type(input[-1]));
      return {guards, 0};
    }
    TensorMatch match = same_tensor(input[1].as_tensor());
    match.strides.clear();
    int symbols = 0;
    for (int dim = 0; dim < 2; ++dim) {
      if (below(2))
        continue;
      ++symbols;
      guards.add(ShapeExpr(x.item(1).size(dim)) <= *std::exchange(match.sizes[dim], std::nullopt));
    }
    guards.add(x.item(1), match);
    return {guards, symbols};
  }

private:
  std::minstd_rand random_;
};

TEST(Selection, AgreesWithAScanOfAllEntries) {
  int contested = 0;
  for (unsigned seed = 1; seed <= 4; ++seed) {
    orc::set_enabled(seed == 4);
    Generator generator(seed);
    Cache<int(const Value&)> cache("x", {}, {.recompile_limit = 1000});
    std::vector<std::pair<CompileId, int>> symbols_by_age;
    for (int step = 0; step < 200; ++step) {
      const Value input = generator.input();
      const auto verdicts = cache.explain(input);
      std::vector<std::pair<CompileId, int>> passing;
      for (std::size_t i = 0; i < verdicts.size(); ++i)
        if (!verdicts[i].failure)
          passing.push_back(symbols_by_age.at(i));

      const auto hit = cache.lookup(input);
      ASSERT_EQ(bool(hit), !passing.empty()) << "seed " << seed << ", step " << step;
      if (!hit) {
        const auto [guards, symbols] = generator.trace(input);
        symbols_by_age.emplace_back(add_entry(cache, guards, 0, input), symbols);
        continue;
      }
      const auto best = std::ranges::min(passing, {}, &std::pair<CompileId, int>::second);
      ASSERT_EQ(hit.id(), best.first) << "seed " << seed << ", step " << step;
      contested += best != passing.front();
      if (generator.below(12) == 0) {
        cache.invalidate(best.first);
        std::erase(symbols_by_age, best);
      }
    }
  }
  EXPECT_GT(contested, 10);
}

} // namespace
} // namespace guardjit::native
