#include "word_host.h"

#include <guardjit/context/compile_context.h>

#include <gmock/gmock.h>

namespace guardjit::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

static_assert(!std::is_copy_constructible_v<CodeCache<int>::Hit>);
static_assert(std::is_nothrow_move_constructible_v<CodeCache<int>::Hit>);

TEST(CodeCache, CompilesOnAMissAndThenHits) {
  CodeCache<int> cache(word_host());
  EXPECT_FALSE(cache.lookup(roots(7)));
  EXPECT_EQ(*call(cache, 7), 7);
  EXPECT_EQ(*call(cache, 7, [] { return -1; }), 7);
  EXPECT_EQ(*cache.lookup(roots(7)), 7);
  EXPECT_FALSE(cache.lookup(roots(8)));

  orc::wait();
  const CacheStats stats = cache.stats();
  EXPECT_EQ(stats.hits, 2U);
  EXPECT_EQ(stats.misses, 3U);
  EXPECT_EQ(stats.compiles, 1U);
  EXPECT_EQ(stats.entries, 1U);
  EXPECT_EQ(stats.native_entries, 1U);
}

TEST(CodeCache, OldestPassingEntryWins) {
  CodeCache<int> cache(word_host());
  const CompileId special = call(cache, 1).id();
  ASSERT_TRUE(cache.lookup_or_compile(roots(2), [](TracingContext&) { return -1; }));
  EXPECT_EQ(*cache.lookup(roots(2)), -1);
  EXPECT_EQ(*cache.lookup(roots(1)), 1);
  cache.invalidate(special);
  EXPECT_EQ(*cache.lookup(roots(1)), -1);
}

TEST(CodeCache, CompilesUnderBothContexts) {
  CodeCache<CompileId> cache(word_host());
  std::uint64_t frame = 0;
  for (int a : {0, 1}) {
    const auto hit = cache.lookup_or_compile(roots(a), [&](TracingContext& context) {
      EXPECT_EQ(TracingContext::try_get(), &context);
      guard_value(context, "a", a);
      return CompileContext::current_compile_id().value();
    });
    frame = a == 0 ? hit.id().frame()->id : frame;
    EXPECT_EQ(*hit, CompileId(frame, a));
    EXPECT_EQ(hit.id(), *hit);
  }
  EXPECT_EQ(CompileContext::try_get(), nullptr);
  EXPECT_EQ(TracingContext::try_get(), nullptr);

  CodeCache<int> other(word_host());
  EXPECT_NE(call(other, 0).id().frame()->id, frame);
}

TEST(CodeCache, StopsAtTheRecompileLimitUntilThereIsRoom) {
  CodeCache<int> cache(word_host());
  for (int a = 0; a < 8; ++a)
    EXPECT_TRUE(call(cache, a));
  EXPECT_FALSE(call(cache, 8));
  EXPECT_FALSE(cache.lookup(roots(8)));
  EXPECT_EQ(cache.stats().calls_past_limit, 1U);

  const CompileId third = call(cache, 3).id();
  cache.invalidate(third);
  EXPECT_EQ(call(cache, 8).id().frame()->compile, 8U);
}

TEST(CodeCache, LimitOfZeroNeverCompiles) {
  CodeCache<int> cache(word_host(), {.recompile_limit = 0});
  EXPECT_FALSE(call(cache, 1));
  EXPECT_EQ(cache.stats().compiles, 0U);
}

TEST(CodeCache, InvalidatesOneEntryOrAll) {
  CodeCache<int> cache(word_host());
  const CompileId first = call(cache, 1).id();
  call(cache, 2);
  call(cache, 3);
  EXPECT_TRUE(cache.invalidate(first));
  EXPECT_FALSE(cache.invalidate(first));
  EXPECT_FALSE(cache.lookup(roots(1)));
  EXPECT_TRUE(cache.lookup(roots(2)));
  EXPECT_EQ(cache.stats().invalidations, 1U);

  cache.clear();
  EXPECT_FALSE(cache.lookup(roots(2)));
  EXPECT_EQ(cache.stats().invalidations, 3U);
  EXPECT_EQ(cache.stats().entries, 0U);
}

TEST(CodeCache, ExplainsEachEntry) {
  CodeCache<int> cache(word_host());
  const CompileId first = call(cache, 1).id();
  call(cache, 2);
  const auto verdicts = cache.explain(roots(2));
  ASSERT_EQ(verdicts.size(), 2U);
  EXPECT_EQ(verdicts[0].id, first);
  ASSERT_TRUE(verdicts[0].failure);
  EXPECT_EQ(verdicts[0].failure->message, "L['a']: expected value 1, found 2");
  EXPECT_FALSE(verdicts[1].failure);
  EXPECT_EQ(cache.stats().hits, 0U);
}

TEST(CodeCache, ChecksFirstWhatFailedInOlderEntries) {
  CodeCache<int> cache(word_host());
  for (int c : {0, 1})
    ASSERT_TRUE(cache.lookup_or_compile(roots(0, 0, c), [&](TracingContext& context) {
      guard_value(context, "a", 0);
      guard_value(context, "b", 0);
      guard_value(context, "c", c);
      return c;
    }));
  const auto verdicts = cache.explain(roots(9, 9, 9));
  EXPECT_EQ(verdicts.at(0).failure.value().source, Source::local("a"));
  EXPECT_EQ(verdicts.at(1).failure.value().source, Source::local("c"));
}

TEST(CodeCache, RefusesBadGuardsAndKeepsNothing) {
  std::atomic<int> live = 0;
  CodeCache<Counted> cache(word_host(), {.name = "f", .recompile_limit = 1});
  const auto compile_with = [&](const char* local, const Predicate& predicate) {
    return [&cache, &live, guard = Guard(Source::local(local), predicate)] {
      return bool(cache.lookup_or_compile(roots(1), [&](TracingContext& context) {
        context.add_guard(guard);
        return Counted(live, 1);
      }));
    };
  };
  EXPECT_THAT(compile_with("a", LengthIs{1}),
              ThrowsMessage<Error>(AllOf(HasSubstr("f ["), HasSubstr("can only be compared"))));
  EXPECT_THAT(compile_with("c", Equals{1}),
              ThrowsMessage<Error>(HasSubstr("the guards read 3, but the call has 1")));
  EXPECT_THAT(compile_with("a", Equals{2}),
              ThrowsMessage<Error>(AllOf(HasSubstr("the input that it was traced from"),
                                         HasSubstr("expected value 2, found 1"))));
  EXPECT_EQ(live, 0);
  EXPECT_EQ(cache.stats().compiles, 0U);
  EXPECT_TRUE(call(cache, 1, live));
}

TEST(CodeCache, RefusesACallWithTooFewRoots) {
  CodeCache<int> cache(word_host());
  call(cache, 1);
  EXPECT_THAT([&] { return bool(cache.lookup({})); },
              ThrowsMessage<Error>(HasSubstr("too few roots")));
  EXPECT_THROW(cache.explain({}), Error);
  EXPECT_EQ(cache.stats().hits, 0U);
}

TEST(CodeCache, NeedsAHost) { EXPECT_THROW(CodeCache<int>(nullptr), Error); }

TEST(CodeCache, PassesOnTheCallbacksException) {
  CodeCache<int> cache(word_host(), {.recompile_limit = 2});
  call(cache, 1);
  EXPECT_THROW(call(cache, 2, []() -> int { throw std::domain_error("no"); }), std::domain_error);
  EXPECT_EQ(TracingContext::try_get(), nullptr);
  EXPECT_EQ(cache.stats().entries, 1U);
  EXPECT_EQ(cache.stats().compiles, 1U);
  EXPECT_EQ(*call(cache, 2), 2);
}

int factorial(CodeCache<int>& cache, int n) {
  const auto eager = [&] { return n == 0 ? 1 : n * factorial(cache, n - 1); };
  const auto hit = call(cache, n, eager);
  return hit ? *hit : eager();
}

TEST(CodeCache, CallbackMayRecurseWithinTheLimit) {
  CodeCache<int> cache(word_host(), {.recompile_limit = 3});
  EXPECT_EQ(factorial(cache, 5), 120);
  EXPECT_EQ(cache.stats().entries, 3U);
  EXPECT_EQ(cache.stats().calls_past_limit, 3U);
  EXPECT_EQ(*cache.lookup(roots(4)), 24);
}

TEST(CodeCache, CallbackMayInvalidate) {
  std::atomic<int> live = 0;
  CodeCache<Counted> cache(word_host());
  call(cache, 1, live);
  call(cache, 2, [&] {
    cache.clear();
    EXPECT_EQ(live, 0);
    return Counted(live, 2);
  });
  EXPECT_FALSE(cache.lookup(roots(1)));
  EXPECT_TRUE(cache.lookup(roots(2)));
}

TEST(Lifetime, EntryGoesWithItsLastHit) {
  std::atomic<int> live = 0;
  CodeCache<Counted> cache(word_host());
  auto first = call(cache, 1, live);
  auto second = cache.lookup(roots(1));
  cache.clear();
  first = {};
  EXPECT_EQ(live, 1);

  first = std::move(second);
  EXPECT_FALSE(second); // NOLINT(bugprone-use-after-move)
  EXPECT_EQ(first->value, 1);
  first = {};
  EXPECT_EQ(live, 0);
}

TEST(Lifetime, ASharedArtifactKeepsOnlyItself) {
  std::atomic<int> live = 0;
  CodeCache<Counted> cache(word_host());
  auto shared = call(cache, 1, live).share();
  call(cache, 2, live);
  cache.clear();
  EXPECT_EQ(live, 1);
  EXPECT_EQ(shared->value, 1);
  shared = cache.lookup(roots(1)).share();
  EXPECT_FALSE(shared);
  EXPECT_EQ(live, 0);
}

TEST(Lifetime, LaterCallsDoNotDelayFreeing) {
  std::atomic<int> live = 0;
  CodeCache<Counted> cache(word_host());
  call(cache, 1, live);
  call(cache, 2, live);
  auto earlier = cache.lookup(roots(1));
  cache.invalidate(earlier.id());
  const auto later = cache.lookup(roots(2));
  EXPECT_EQ(live, 2);
  earlier = {};
  EXPECT_EQ(live, 1);
}

TEST(Lifetime, NativeCodeGoesWithItsEntry) {
  orc::wait();
  const std::size_t before = orc::stats().live;
  CodeCache<int> cache(word_host());
  auto hit = call(cache, 1);
  cache.clear();
  orc::wait();
  EXPECT_EQ(orc::stats().live, before + 1);
  hit = {};
  orc::wait();
  EXPECT_EQ(orc::stats().live, before);
}

TEST(Lifetime, ArtifactsDestructorMayUseTheCache) {
  int destroyed = 0;
  {
    CodeCache<std::shared_ptr<void>> cache(word_host());
    const auto make = [&] {
      return std::shared_ptr<void>(nullptr, [&](void*) {
        cache.clear();
        destroyed += !cache.lookup(roots(1));
      });
    };
    const CompileId first = call(cache, 1, make).id();
    call(cache, 2, make);
    cache.invalidate(first);
    EXPECT_EQ(destroyed, 2);
    call(cache, 1, make);
  }
  EXPECT_EQ(destroyed, 3);
}

} // namespace
} // namespace guardjit::testing
