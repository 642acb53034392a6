#include "machine.h"

#include <csetjmp>
#include <map>
#include <thread>

namespace guardjit::testing {
namespace {

TEST(CCache, MissesThenHitsUntilItIsFull) {
  Machine machine(options_with(2, 0));
  EXPECT_EQ(machine.look_up({1}), Machine::kMiss);
  EXPECT_EQ(machine.add(1), GJ_OK);
  // Another entry has come to fit the call, so the new artifact goes at once.
  EXPECT_EQ(machine.add(1), GJ_OK);
  EXPECT_EQ(machine.live, 1);
  EXPECT_EQ(machine.add(2), GJ_OK);
  EXPECT_EQ(machine.look_up({3}), Machine::kFull);
  EXPECT_EQ(machine.add(3), GJ_FULL);
  EXPECT_EQ(machine.live, 2);

  EXPECT_EQ(machine.look_up({2}), 2);
  std::uint64_t entry = 0;
  ASSERT_EQ(gj_hit_entry(machine.hit.handle, &entry), GJ_OK);
  EXPECT_EQ(gj_cache_invalidate(machine.cache, entry), GJ_OK);
  EXPECT_EQ(gj_cache_invalidate(machine.cache, entry), GJ_MISS);
  EXPECT_EQ(machine.look_up({2}), Machine::kMiss);
  EXPECT_EQ(machine.look_up({1}), 1);

  const gj_stats stats = machine.stats();
  EXPECT_EQ((Words{stats.hits, stats.misses, stats.compiles, stats.calls_past_limit,
                   stats.invalidations, stats.entries}),
            (Words{2, 3, 2, 2, 1, 1}));
}

TEST(CCache, CountsHitsPerEntryAndEvictsTheColdest) {
  Machine machine(options_with(0, 0, 2'500'000));
  machine.add(1, 1'000'000);
  machine.add(2, 1'000'000);
  for (int call = 0; call < 3; ++call)
    machine.look_up({1});
  machine.add(3, 1'000'000);

  gj_entry_stats entries[2] = {};
  std::size_t count = 0;
  ASSERT_EQ(gj_cache_entries(machine.cache, nullptr, 0, &count), GJ_OK);
  ASSERT_EQ(count, 2U);
  ASSERT_EQ(gj_cache_entries(machine.cache, entries, 2, &count), GJ_OK);
  EXPECT_EQ((Words{entries[0].entry, entries[0].hits, entries[1].entry}), (Words{0, 3, 2}));
  EXPECT_EQ(machine.stats().bytes, entries[0].bytes + entries[1].bytes);
  EXPECT_EQ(machine.stats().evictions, 1U);
  EXPECT_EQ(machine.live, 2);
}

TEST(CCache, GoesOnFreeingAfterALongjmpPastAHit) {
  Machine machine(options_with(0, 2));
  machine.add(1);
  static std::jmp_buf handler;
  if (setjmp(handler) == 0) {
    EXPECT_EQ(machine.look_up({1}), 1);
    std::longjmp(handler, 1);
  }

  // The hit was never released. It keeps its own artifact, and no other.
  for (int a = 2; a < 20; ++a)
    machine.add(a);
  EXPECT_EQ(machine.live, 3);
  gj_cache_clear(machine.cache);
  EXPECT_EQ(machine.live, 1);
  EXPECT_EQ(machine.look_up({1}), Machine::kMiss);
  EXPECT_EQ(machine.live, 0);
}

TEST(CCache, MayBeFreedBeforeItsHitsAndTraces) {
  Machine machine;
  machine.add(1);
  gj_trace* trace = nullptr;
  gj_trace_new(machine.cache, &trace);
  machine.look_up({1});
  gj_cache_free(std::exchange(machine.cache, nullptr));
  EXPECT_EQ(machine.live, 1);
  EXPECT_EQ(Machine::equals(trace, gj_local(trace, "a"), gj_reference(1)), GJ_OK);
  gj_trace_free(trace);
}

TEST(CCache, ExplainsAsTextAndAsJson) {
  Machine machine;
  machine.add({1, 2}, [](gj_trace* trace) {
    gj_trace_locate(trace, "main.lua", 12, "area");
    Machine::equals(trace, gj_local(trace, "b"), gj_int(2));
  });
  EXPECT_THAT(machine.explain({1, 2}), HasSubstr("Hit"));
  EXPECT_THAT(machine.explain({1, 5}), HasSubstr("b: {value} 2 -> 5"));
  EXPECT_THAT(machine.explain({1, 5}), HasSubstr("main.lua:12 in area"));
  EXPECT_THAT(machine.explain({1, 5}, GJ_JSON), ::testing::StartsWith("{"));
  EXPECT_THAT(machine.explain({1, 5}, GJ_JSON), HasSubstr("main.lua"));
}

TEST(CCache, SkipsWatchedObjectsUntilTheyFire) {
  Machine machine;
  ASSERT_EQ(gj_watchpoint_new(&machine.watchpoint), GJ_OK);
  std::int64_t object[100] = {};
  const Words roots = {std::uintptr_t(object)};
  machine.add(roots, [&](gj_trace* trace) {
    for (int i = 0; i < 100; ++i)
      Machine::equals(trace, gj_item(trace, gj_local(trace, "a"), gj_int(i)), gj_int(0));
  });
  for (int call = 0; call < 8; ++call)
    machine.look_up(roots);
  ASSERT_EQ(machine.stats().fast_paths, 1U);

  // This write breaks the promise, which shows that the object is not read.
  object[50] = 1;
  EXPECT_NE(machine.look_up(roots), Machine::kMiss);
  gj_watchpoint_fire(machine.watchpoint);
  EXPECT_EQ(machine.look_up(roots), Machine::kMiss);
  gj_watchpoint_free(machine.watchpoint);
}

TEST(CCache, VisitsAndMovesTheReferencesOfEntriesTracesAndHeldArtifacts) {
  Machine machine;
  const std::uint64_t* of_artifact = nullptr;
  machine.add({10}, [&](gj_trace* trace) {
    Machine::equals(trace, gj_local(trace, "a"), gj_reference(10));
    of_artifact = gj_trace_reference(trace, 20);
  });
  gj_trace* trace = nullptr;
  gj_trace_new(machine.cache, &trace);
  Machine::equals(trace, gj_local(trace, "a"), gj_reference(30));

  using Seen = std::map<std::uint64_t, std::uint64_t>;
  const auto visited = [&] {
    Seen seen;
    const auto visit = [](void* data, std::uint64_t word, std::uint64_t entry) {
      static_cast<Seen*>(data)->emplace(word, entry);
    };
    EXPECT_EQ(gj_cache_visit_references(machine.cache, visit, &seen), GJ_OK);
    return seen;
  };
  const auto move = [](void*, std::uint64_t word, std::uint64_t) { return word + 1; };
  EXPECT_EQ(visited(), (Seen{{10, 0}, {20, 0}, {30, GJ_NO_ENTRY}}));
  EXPECT_EQ(gj_cache_update_references(machine.cache, move, nullptr), GJ_OK);
  EXPECT_EQ(machine.add(trace, {31}), GJ_OK);
  gj_trace_free(trace);
  EXPECT_EQ(machine.look_up({10}), Machine::kMiss);
  EXPECT_EQ(machine.look_up({31}), 31);
  EXPECT_EQ(machine.look_up({11}), 10);

  gj_cache_clear(machine.cache);
  gj_cache_update_references(machine.cache, move, nullptr);
  EXPECT_EQ(*of_artifact, 22U);
  gj_hit_release(machine.hit.handle);
  EXPECT_EQ(visited(), Seen());
}

TEST(CCache, LetsACollectorDropTheEntriesOfDeadObjects) {
  Machine machine;
  for (const std::uint64_t object : {1, 2, 3})
    machine.add({object}, [&](gj_trace* trace) {
      Machine::equals(trace, gj_local(trace, "a"), gj_reference(object));
    });
  const auto sweep = [](void* cache, std::uint64_t word, std::uint64_t entry) {
    if (word == 2)
      gj_cache_invalidate(static_cast<gj_cache*>(cache), entry);
  };
  EXPECT_EQ(gj_cache_visit_references(machine.cache, sweep, machine.cache), GJ_OK);
  EXPECT_EQ(machine.live, 2);
  EXPECT_EQ(machine.look_up({2}), Machine::kMiss);
  EXPECT_EQ(machine.look_up({3}), 3);
}

TEST(CCache, RefusesBadArguments) {
  Machine machine, other;
  gj_cache* cache = machine.cache;
  const gj_host empty = {};
  EXPECT_TRUE(fails_with(gj_cache_new(&empty, nullptr, &cache), GJ_BAD_ARGUMENT, "lower is null"));
  EXPECT_EQ(cache, nullptr);
  EXPECT_TRUE(fails_with(gj_cache_clear(nullptr), GJ_BAD_ARGUMENT, "the cache is null"));
  std::uint64_t word = 0;
  EXPECT_TRUE(fails_with(gj_hit_entry(machine.hit.handle, &word), GJ_BAD_ARGUMENT, "no entry"));
  void* artifact = nullptr;
  EXPECT_TRUE(fails_with(gj_cache_lookup(machine.cache, nullptr, 1, machine.hit.handle, &artifact),
                         GJ_BAD_ARGUMENT, "roots"));
  EXPECT_TRUE(fails_with(gj_cache_lookup(machine.cache, &word, 1, nullptr, &artifact),
                         GJ_BAD_ARGUMENT, "the hit is null"));
  char* text = nullptr;
  EXPECT_TRUE(
      fails_with(gj_cache_explain(machine.cache, &word, 1, 7, &text), GJ_BAD_ARGUMENT, "format"));

  gj_trace* trace = nullptr;
  gj_trace_new(machine.cache, &trace);
  Machine::equals(trace, gj_local(trace, "b"), gj_int(2));
  EXPECT_TRUE(fails_with(other.add(trace, {1, 2}), GJ_BAD_ARGUMENT, "another cache"));
  EXPECT_EQ(machine.add(trace, {1, 2}), GJ_OK);
  EXPECT_TRUE(fails_with(machine.add(trace, {1, 3}), GJ_BAD_ARGUMENT, "added already"));
  gj_trace_free(trace);
  EXPECT_EQ(machine.look_up({1}), Machine::kFailed);
  EXPECT_THAT(gj_last_error(), HasSubstr("too few roots"));
}

TEST(CThreads, ShareACacheThatEvicts) {
  Machine machine(options_with(0, 3));
  std::vector<std::jthread> threads;
  threads.reserve(3);
  for (int thread = 1; thread <= 3; ++thread)
    threads.emplace_back([&, thread] {
      const Hit hit;
      for (int call = 0; call < 300; ++call) {
        const int a = call / 10 * thread % 5;
        if (const auto found = machine.look_up({std::uint64_t(a)}, hit); found == Machine::kMiss)
          EXPECT_EQ(machine.add(a), GJ_OK);
        else
          EXPECT_EQ(found, a);
      }
    });
  threads.clear();
  EXPECT_EQ(machine.stats().hits + machine.stats().misses, 900U);
  EXPECT_EQ(machine.live, 3);
}

TEST(CThreads, TellTheHostOfAWaitAndKeepTheirOwnErrors) {
  Machine machine;
  std::jthread second;
  machine.lower = [&](const gj_guard& guard, gj_builder* out) {
    if (guard.value.as.integer == 1) {
      second = std::jthread([&] {
        EXPECT_EQ(machine.add(2), GJ_OK);
        EXPECT_STREQ(gj_last_error(), "");
      });
      while (machine.waits == 0)
        std::this_thread::yield();
    }
    Machine::compare(guard, out);
  };
  gj_cache_clear(nullptr);
  EXPECT_EQ(machine.add(1), GJ_OK);
  second.join();
  EXPECT_EQ(machine.stats().entries, 2U);
}

} // namespace
} // namespace guardjit::testing
