#include "word_host.h"

#include <gmock/gmock.h>

namespace guardjit::testing {
namespace {

using ::testing::ElementsAre;

/// Which of the arguments 0 to 9 have an entry. Unlike a lookup, this warms none of them.
std::vector<int> resident(const CodeCache<int>& cache) {
  std::vector<int> arguments;
  for (int a = 0; a < 10; ++a)
    for (const EntryVerdict& verdict : cache.explain(roots(a)))
      if (!verdict.failure)
        arguments.push_back(a);
  return arguments;
}

void call_times(CodeCache<int>& cache, int a, int times) {
  for (int i = 0; i < times; ++i)
    ASSERT_EQ(*call(cache, a), a);
}

void add_sized(CodeCache<int>& cache, int a, std::size_t bytes) {
  ASSERT_TRUE(call(cache, a, [&] {
    TracingContext::get().artifact_bytes = bytes;
    return a;
  }));
}

TEST(Entries, AreListedWithTheirHitsAndBytes) {
  CodeCache<int> cache(word_host());
  const CompileId first = call(cache, 1).id();
  add_sized(cache, 2, 1000);
  call_times(cache, 1, 3);
  EXPECT_TRUE(cache.lookup(roots(2)));
  EXPECT_FALSE(cache.lookup(roots(3)));

  const std::vector<EntryStats> entries = cache.entries();
  ASSERT_EQ(entries.size(), 2U);
  EXPECT_EQ(entries[0].id, first);
  EXPECT_EQ(entries[0].hits, 3U);
  EXPECT_EQ(entries[1].hits, 1U);
  EXPECT_GT(entries[0].bytes, 0U);
  EXPECT_EQ(entries[1].bytes, entries[0].bytes + 1000);
  EXPECT_EQ(cache.stats().bytes, entries[0].bytes + entries[1].bytes);
}

TEST(Budget, EvictsAnEntryThatWasHotLongAgo) {
  CodeCache<int> cache(word_host(), {.budget = {.entries = 3}});
  call_times(cache, 0, 1000);
  call_times(cache, 1, 2);
  call_times(cache, 2, 1);
  call(cache, 3);
  EXPECT_THAT(resident(cache), ElementsAre(1, 2, 3));
  EXPECT_EQ(cache.stats().evictions, 1U);
  EXPECT_EQ(cache.stats().invalidations, 0U);
}

TEST(Budget, KeepsAnOldEntryThatIsStillUsed) {
  CodeCache<int> cache(word_host(), {.budget = {.entries = 3}});
  for (int a = 1; a < 10; ++a) {
    call(cache, 0);
    call(cache, a);
  }
  EXPECT_THAT(resident(cache), ElementsAre(0, 8, 9));
  EXPECT_EQ(cache.stats().compiles, 10U);
}

TEST(Budget, EvictsTheLessUsedOfTwoRecentEntries) {
  CodeCache<int> cache(word_host(), {.budget = {.entries = 2}});
  call(cache, 0);
  call(cache, 1);
  call_times(cache, 0, 5);
  call_times(cache, 1, 4);
  call(cache, 2);
  EXPECT_THAT(resident(cache), ElementsAre(0, 2));
}

TEST(Budget, OfBytesEvictsAsManyAsItMustButNotTheNewEntry) {
  constexpr std::size_t kUnit = 1 << 20;
  CodeCache<int> cache(word_host(), {.budget = {.bytes = 4 * kUnit}});
  for (const int a : {0, 1, 2})
    add_sized(cache, a, kUnit);
  EXPECT_THAT(resident(cache), ElementsAre(0, 1, 2));
  add_sized(cache, 3, 2 * kUnit);
  EXPECT_THAT(resident(cache), ElementsAre(2, 3));
  add_sized(cache, 4, SIZE_MAX);
  EXPECT_THAT(resident(cache), ElementsAre(4));
  add_sized(cache, 5, 0);
  EXPECT_THAT(resident(cache), ElementsAre(5));
}

int count_down(CodeCache<int>& cache, int n) {
  const auto hit = call(cache, n, [&] { return count_down(cache, n - 1); });
  return hit ? *hit : n;
}

TEST(Budget, LeavesTheRecompileLimitToBoundOnlyRecursion) {
  CodeCache<int> cache(word_host(), {.recompile_limit = 2, .budget = {.entries = 4}});
  for (int a = 0; a < 6; ++a)
    EXPECT_TRUE(call(cache, a));
  EXPECT_EQ(cache.stats().entries, 4U);
  EXPECT_EQ(count_down(cache, 100), 98);
}

TEST(Budget, FreesAnEvictedEntryAfterItsLastHit) {
  std::atomic<int> live = 0;
  CodeCache<Counted> cache(word_host(), {.budget = {.entries = 1}});
  auto held = call(cache, 1, live);
  const CompileId second = call(cache, 2, live).id();
  EXPECT_EQ(held->value, 1);
  held = {};
  EXPECT_EQ(live, 1);
  EXPECT_TRUE(cache.evict(second));
  EXPECT_FALSE(cache.evict(second));
  EXPECT_EQ(live, 0);
  EXPECT_EQ(cache.stats().evictions, 2U);
}

} // namespace
} // namespace guardjit::testing
