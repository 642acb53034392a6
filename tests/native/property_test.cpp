// Random guards on random values get one verdict from the naive evaluator and all three engines.

#include "engines.h"
#include "random.h"

#include <guardjit/ir/repeats.h>
#include <guardjit/ir/text.h>

#include <set>

namespace guardjit::native {
namespace {

/// GUARDJIT_TEST_EFFORT=100 tries a hundred times as many.
int seeds(int usual) {
  const char* effort = std::getenv("GUARDJIT_TEST_EFFORT");
  return effort ? usual * std::stoi(effort) : usual;
}

/// An argument, a global and a state, and the means to change what they hold and change it back.
class World {
public:
  World() {
    for (const Source& root : sources)
      roots[root.name()];
    host.argument<Value>("x").global("g", &at(sources[1])).state("s", &at(sources[2]));
  }

  Value& at(const Source& root) { return roots.at(root.name()); }

  /// Gives each root a random value, and returns all that they reach.
  std::vector<Random::Reached> fill(Random& random) {
    std::vector<Random::Reached> all;
    for (const Source& root : sources)
      random.explore(root, at(root) = random.value(root == x ? 3 : 2, made_), all);
    return all;
  }

  /// Runs `body` while one of the values is changed in some small way.
  template <class Body>
  void while_changed(Random& random, const std::vector<Random::Reached>& all, Body body) {
    Value victim = random.pick(all).value;
    std::vector<Value> made;
    const Value other = random.one_in(2) ? random.pick(all).value : random.value(1, made);
    if (victim.kind() == Kind::Tensor) {
      const TensorView saved = victim.as_tensor();
      random.perturb(victim.as_tensor());
      body();
      victim.as_tensor() = saved;
    } else if (const Class* type = victim.get_class()) {
      const std::string name = random.pick(type->attributes());
      const auto assign = [&](const Value* value) {
        value ? victim.set_attr(name, *value) : victim.erase_attr(name);
      };
      const bool was_set = victim.find_attr(name) != nullptr;
      const Value saved = was_set ? victim.attr(name) : Value();
      assign(random.one_in(3) ? nullptr : &other);
      body();
      assign(was_set ? &saved : nullptr);
    } else if (victim.kind() == Kind::List || victim.kind() == Kind::Dict) {
      const Entries saved = entries(victim);
      refill(victim, changed(saved, other, random));
      body();
      refill(victim, saved);
    } else {
      Value& root = at(random.pick(sources));
      const Value saved = std::exchange(root, other);
      body();
      root = saved;
    }
  }

  const std::array<Source, 3> sources = {x, Source::global("g"), Source::state("s")};
  naive::Roots roots;
  NativeHost host;

private:
  /// A list's keys are ignored.
  using Entries = std::vector<std::pair<Value, Value>>;

  static Entries entries(const Value& container) {
    Entries all;
    for (std::size_t i = 0; i < container.size(); ++i)
      all.emplace_back(container.kind() == Kind::Dict ? container.keys()[i] : 0,
                       container.items()[i]);
    return all;
  }

  static Entries changed(Entries all, const Value& other, Random& random) {
    if (all.empty() || random.one_in(5)) {
      all.emplace_back(random.scalar(), other);
      return all;
    }
    const auto entry = all.begin() + std::ptrdiff_t(random.below(all.size()));
    if (random.one_in(5))
      all.erase(entry);
    else if (random.one_in(4))
      std::iter_swap(entry, all.begin());
    else
      entry->second = other;
    return all;
  }

  static void refill(Value& container, const Entries& all) {
    const bool is_dict = container.kind() == Kind::Dict;
    while (container.size() > 0)
      container.erase(is_dict ? Value(container.keys()[0]) : Value(0));
    for (const auto& [key, item] : all)
      is_dict ? container.set(key, item) : container.append(item);
  }

  std::vector<Value> made_;
};

void expect_round_trip(const ir::Program& program) {
  const std::string text = ir::print(program);
  EXPECT_EQ(ir::print(ir::parse(text, "<text>", program.code.functions).value()), text);
}

class Agreement : public testing::Test {
protected:
  bool compare(const Engines& engines, const GuardsSet& guards, World& world) {
    const auto broken = std::ranges::find_if_not(
        guards, [&](const Guard& guard) { return naive::holds(guard, world.roots); });
    const bool expected = broken == guards.end();
    EXPECT_EQ(engines.passes(world.at(x)), expected)
        << (expected ? "every guard holds" : "broken: " + broken->text()) << "; the engines say "
        << engines(world.at(x));
    ++(expected ? passes_ : failures_);
    if (!expected)
      kinds_broken_.insert(broken->predicate().index());
    return expected;
  }

  /// Returns whether the native code has a loop.
  bool compare_under_changes(const GuardsSet& guards, World& world, Random& random,
                             const std::vector<Random::Reached>& all, int changes) {
    const Engines engines(world.host, guards);
    expect_round_trip(engines.lowered());
    expect_round_trip(engines.program());
    if (compare(engines, guards, world))
      for (const Guard& guard : guards)
        kinds_held_.insert(guard.predicate().index());
    for (int i = 0; i < changes && !HasFailure(); ++i)
      world.while_changed(random, all, [&] { compare(engines, guards, world); });
    return !ir::find_repeats(engines.program().code).empty();
  }

  /// Adds `count` guards that hold, or fewer if they are hard to come by.
  static void add_true_guards(GuardsSet& guards, std::size_t count, const World& world,
                              Random& random, const std::vector<Random::Reached>& all) {
    for (std::size_t tries = 5 * count; tries > 0 && count > 0; --tries)
      if (const auto guard = random.guard(all); guard && naive::holds(*guard, world.roots))
        count -= guards.add(*guard);
    // Types and lengths change how the guards below them are lowered.
    for (const auto& [source, value] : all) {
      if (value.has_identity() && random.one_in(3))
        guards.add(source, same_type(value));
      if (value.kind() == Kind::List && random.one_in(3))
        guards.add(source, LengthIs{std::ssize(value)});
    }
  }

  void TearDown() override {
    EXPECT_GT(passes_, failures_ / 4);
    EXPECT_GT(failures_, passes_ / 4);
  }

  int passes_ = 0;
  int failures_ = 0;
  std::set<std::size_t> kinds_held_;
  std::set<std::size_t> kinds_broken_;
};

TEST_F(Agreement, OnEveryPredicate) {
  for (int seed = 0; seed < seeds(150) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    World world;
    const auto all = world.fill(random);
    GuardsSet guards;
    add_true_guards(guards, 1 + random.below(12), world, random, all);
    if (const auto any = random.guard(all); any && random.one_in(5))
      guards.add(*any);
    compare_under_changes(guards, world, random, all, 30);
  }
  EXPECT_EQ(kinds_held_.size(), std::variant_size_v<Predicate>);
  EXPECT_EQ(kinds_broken_.size(), std::variant_size_v<Predicate>);
}

/// Whether one source is on the way to the other, as a base or as a key, whatever their kinds.
bool leads_to(const Source& step, const Source& source) {
  return step && source &&
         (step.name() == source.name() || leads_to(step, source.base()) ||
          leads_to(step, source.key_source()));
}

/// Returns how many failures there are.
std::size_t expect_every_failure(const ir::Program& program, World& world) {
  const auto failures =
      explain_all(program, roots_of(world.at(x)).data(), [](const auto& function, auto words) {
        return function.entry(words[0], words[1], words[2]);
      });
  std::vector<Guard> broken = *program.guards;
  std::erase_if(broken, [&](const Guard& guard) { return naive::holds(guard, world.roots); });
  // Not always by the same guard: one may check a type or a length that another gave as a hint.
  const auto match = [&](const Failure& failure, const Guard& guard) {
    // Two paths to one value share their checks.
    Source scope = failure.source;
    for (const ir::Origin& origin : program.origins)
      if (origin.source == failure.source && scope.is_from(origin.scope()))
        scope = origin.scope();
    return failure.guard == guard || std::ranges::any_of(guard.sources(), [&](const Source& s) {
             return leads_to(scope, s) || leads_to(s, scope);
           });
  };
  std::vector<std::string> messages;
  for (const Failure& failure : failures) {
    EXPECT_TRUE(std::ranges::any_of(broken, std::bind_front(match, failure))) << failure.message;
    messages.push_back(failure.message);
  }
  // A pair that two guards keep apart is checked by the first, which may be out of reach.
  std::erase_if(broken, [&](const Guard& guard) {
    return !failures.empty() && std::holds_alternative<NoAliasing>(guard.predicate());
  });
  for (const Guard& guard : broken)
    EXPECT_TRUE(std::ranges::any_of(failures, [&](const auto& f) { return match(f, guard); }))
        << guard.text() << " is not among " << testing::PrintToString(messages);
  return failures.size();
}

TEST(ExplainAll, NamesEachBrokenGuardOrWhatKeepsItFromBeingReached) {
  int with_several = 0;
  for (int seed = 0; seed < seeds(80) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    World world;
    const auto all = world.fill(random);
    GuardsSet guards;
    for (int i = 0; i < 60; ++i)
      if (const auto guard = random.guard(all); guard && naive::holds(*guard, world.roots))
        guards.add(*guard);
    // A suspect takes the guards that relate it to others ahead of those others' own.
    const auto program = build_program(guards, world.host, {random.pick(all).source}).value();
    for (int i = 0; i < 20; ++i)
      world.while_changed(random, all, [&] {
        world.while_changed(random, all,
                            [&] { with_several += expect_every_failure(program, world) > 1; });
      });
  }
  EXPECT_GT(with_several, seeds(80));
}

TEST_F(Agreement, OnRepeatedStructure) {
  int rolled = 0;
  for (int seed = 0; seed < seeds(20) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    World world;
    Value& layers = world.at(x) = Value::list();
    std::vector<Random::Reached> all = {{x, layers}};
    GuardsSet guards = {{x, TypeIs{"list"}}};
    for (int i = 0, count = random.between(8, 20); i < count; ++i) {
      // One seed gives every layer the same form, but for an odd one now and then.
      Random form(random.one_in(16) ? random.below(1000) : seed);
      std::vector<Value> own;
      layers.append(Value::list({form.value(2, own), random.between(0, 9)}));
      std::vector<Random::Reached> reached;
      form.explore(x.item(i).item(0), layers[i][0], reached);
      add_true_guards(guards, 5, world, form, reached);
      guards.add(x.item(i), TypeIs{"list"});
      guards.add(x.item(i).item(1), Equals{layers[i][1].as_int()});
      all.insert(all.end(), reached.begin(), reached.end());
      all.push_back({x.item(i), layers[i]});
    }
    rolled += compare_under_changes(guards, world, random, all, 60);
  }
  EXPECT_GT(rolled, seeds(20) / 2);
}

TEST_F(Agreement, OnShapeArithmetic) {
  constexpr NumberType kTypes[] = {NumberType::Int,   NumberType::Int,   NumberType::Int,
                                   NumberType::Float, NumberType::Float, NumberType::Bool};
  int undefined = 0;
  for (int seed = 0; seed < seeds(250) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    World world;
    std::vector<ShapeExpr> reads;
    for (const NumberType type : kTypes)
      reads.emplace_back(x.item(reads.size()), type);
    const ShapeExpr expr = random.shape(reads, 1 + seed % 3);
    SCOPED_TRACE(expr.text());

    // Asking both "equal?" and "unequal?" settles the result, and whether there is one.
    const ShapeExpr result(world.sources[1],
                           expr.type() == NumberType::Float ? NumberType::Float : NumberType::Int);
    const ShapeExpr asks_equal(world.sources[2], NumberType::Bool);
    const GuardsSet guards = {(expr == result) == asks_equal};
    const Engines engines(world.host, guards);
    expect_round_trip(engines.program());

    for (int i = 0; i < 20; ++i) {
      Value& inputs = world.at(x) = Value::list();
      for (const NumberType type : kTypes)
        inputs.append(random.number(type));
      const auto value = naive::evaluate(expr + 0, world.roots);
      undefined += !value;
      world.at(world.sources[1]) = value ? *value : random.number(result.type());
      for (const bool equal : {true, false}) {
        world.at(world.sources[2]) = equal;
        compare(engines, guards, world);
      }
    }
  }
  EXPECT_GT(undefined, passes_ / 20);
}

} // namespace
} // namespace guardjit::native
