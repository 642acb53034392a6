#include "word_host.h"

#include <guardjit/context/call_context.h>

#include <gmock/gmock.h>

namespace guardjit::testing {
namespace {

/// The root is a reference. `a is r` compares it, and `a[i] == n` reads the object that it is.
class HeapHost : public WordHost {
public:
  void lower(const Guard& guard, const GuardsSet&, ir::Builder& out) const override {
    static constexpr ir::Aspect kValue{"", ir::show_int};
    if (const auto* same = std::get_if<IdIs>(&guard.predicate())) {
      const ir::Word word = same->object.get_if<Reference>()->word();
      return out.expect(out.root(0), CallContext::get().references->load(word, out), &kValue);
    }
    const std::int64_t index = *guard.source().key().get_if<std::int64_t>();
    const Constant& value = std::get<Equals>(guard.predicate()).value;
    out.expect(out.load(ir::Op::LoadI64, out.root(0), 8 * index),
               out.constant(*value.get_if<std::int64_t>()), &kValue);
  }

  /// No object is ever written to, so only a move can change what lies at an address.
  ir::WatchFactory watch_factory(const ir::Program&) const override {
    struct Frozen : ir::Watch {
      bool covers(ir::Word, std::int32_t, std::size_t) override { return true; }
    };
    return [] { return std::make_shared<Frozen>(); };
  }
};

void guard_identity(TracingContext& context, ir::Word word) {
  context.add_guard(Source::local("a"), IdIs{CallContext::get().references->add(word)});
}

auto call_on(CodeCache<int>& cache, int object) {
  return cache.lookup_or_compile(roots(object), [&](TracingContext& context) {
    guard_identity(context, object);
    return object;
  });
}

void move_by(CodeCache<int>& cache, int distance) {
  cache.update_references([&](ir::Word word, const auto&) { return word + distance; });
}

void expect_entries_to_follow_moves(int count) {
  CodeCache<int> cache(std::make_shared<HeapHost>(), {.recompile_limit = 16});
  for (int object = 1; object <= count; ++object)
    call_on(cache, object);
  orc::wait();
  // Each object takes the old address of its neighbour.
  for (int distance = 1; distance <= 3; ++distance) {
    move_by(cache, 1);
    EXPECT_FALSE(cache.lookup(roots(distance)));
    for (int object = 1; object <= count; ++object) {
      const auto hit = cache.lookup(roots(object + distance));
      EXPECT_TRUE(hit && *hit == object) << object << " of " << count;
    }
  }
}

TEST(References, AreFollowedByBothEnginesAndTheSelector) {
  for (const int count : {1, 2, 12}) {
    expect_entries_to_follow_moves(count);
    const WithoutJit interpreted;
    expect_entries_to_follow_moves(count);
  }
}

TEST(References, TellEntriesApartWithoutTryingEach) {
  struct Open : Dispatcher {
    using Dispatcher::Dispatcher;
    using Dispatcher::snapshot;
  } cache(std::make_shared<HeapHost>(), {});
  for (int object = 1; object <= 8; ++object)
    cache.find_or_compile(roots(object), [&](TracingContext& context) {
      guard_identity(context, object);
      return nullptr;
    });
  cache.update_references([](ir::Word word, const auto&) { return word + 100; });
  EXPECT_THAT(cache.snapshot()->candidates(roots(105, 0).data()), ::testing::ElementsAre(4));
}

TEST(References, AreExplainedWhereTheyAreNow) {
  CodeCache<int> cache(std::make_shared<HeapHost>());
  call_on(cache, 1);
  move_by(cache, 10);
  const Failure failure = cache.explain(roots(1)).at(0).failure.value();
  EXPECT_EQ(failure.message, "L['a']: expected 11, found 1");
  EXPECT_EQ(failure.guard.text(), "L['a'] is 11");
}

TEST(References, MoveDuringTheirOwnCompile) {
  CodeCache<int> cache(std::make_shared<HeapHost>());
  auto stack = roots(1);
  const auto hit = cache.lookup_or_compile(stack, [&](TracingContext& context) {
    guard_identity(context, stack[0]);
    cache.update_references([&](ir::Word word, const std::optional<CompileId>& entry) {
      EXPECT_FALSE(entry);
      return stack[0] = word + 1;
    });
    guard_identity(context, stack[0]);
    EXPECT_EQ(context.guards_context.guards.size(), 1U);
    return 0;
  });
  EXPECT_TRUE(cache.lookup(roots(2)));
  EXPECT_FALSE(cache.lookup(roots(1)));
}

TEST(References, AreVisitedUntilTheLastUseOfTheirEntry) {
  CodeCache<int> cache(std::make_shared<HeapHost>());
  const auto visited = [&] {
    std::map<ir::Word, std::optional<CompileId>> seen;
    cache.visit_references([&](ir::Word word, const auto& entry) { seen.emplace(word, entry); });
    return seen;
  };
  auto hit = call_on(cache, 7);
  cache.clear();
  EXPECT_THAT(visited(), ::testing::ElementsAre(std::pair(7, hit.id())));
  hit = {};
  EXPECT_TRUE(visited().empty());
}

TEST(References, UpdatingThemEndsTheFastPaths) {
  CodeCache<int> cache(std::make_shared<HeapHost>());
  std::array<std::int64_t, 100> space{};
  const auto stack = roots(ir::to_word(space.data()));
  for (int round = 0; round < 8; ++round)
    ASSERT_TRUE(cache.lookup_or_compile(stack, [&](TracingContext& context) {
      for (std::size_t i = 0; i < space.size(); ++i)
        context.add_guard(Source::local("a").item(i), Equals{0});
      return 0;
    }));
  ASSERT_EQ(cache.stats().fast_paths, 1U);

  // Another object has moved to the same address.
  space.fill(1);
  move_by(cache, 0);
  EXPECT_FALSE(cache.lookup(stack));
}

} // namespace
} // namespace guardjit::testing
