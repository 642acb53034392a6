#include "word_host.h"

#include <gtest/gtest.h>

#include <latch>
#include <random>
#include <thread>

namespace guardjit::testing {
namespace {

template <class Body>
void in_parallel(int count, Body body) {
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int index = 0; index < count; ++index)
    threads.emplace_back(body, index);
}

TEST(Threads, ThatMissTogetherCompileOnce) {
  constexpr int kThreads = 4;
  CodeCache<int> cache(word_host());
  std::atomic<int> compiles = 0;
  in_parallel(kThreads, [&](int) {
    const auto hit = call(cache, 1, [&] {
      while (cache.stats().misses < kThreads)
        std::this_thread::yield();
      return ++compiles;
    });
    EXPECT_EQ(*hit, 1);
  });
  EXPECT_EQ(compiles, 1);
  EXPECT_EQ(cache.stats().hits, 0U);
}

TEST(Threads, LookUpAndInvalidateDuringACompile) {
  CodeCache<int> cache(word_host());
  const CompileId first = call(cache, 1).id();
  call(cache, 2, [&] {
    in_parallel(1, [&](int) {
      EXPECT_TRUE(call(cache, 1));
      EXPECT_TRUE(cache.invalidate(first));
    });
    return 2;
  });
  EXPECT_EQ(cache.stats().entries, 1U);
}

TEST(Threads, CompileFunctionsThatCallEachOther) {
  CodeCache<int> caches[] = {CodeCache<int>(word_host()), CodeCache<int>(word_host())};
  std::latch both_compiling(2);
  in_parallel(2, [&](int index) {
    const auto hit = call(caches[index], 1, [&] {
      both_compiling.arrive_and_wait();
      return *call(caches[1 - index], 2) + 1;
    });
    EXPECT_EQ(*hit, 3);
  });
  for (const auto& cache : caches)
    EXPECT_EQ(cache.stats().entries, 2U);
}

TEST(Threads, LetGoOfAGlobalLockOnlyToWait) {
  std::mutex global;
  std::atomic<int> waits = 0;
  const auto unlocked = [&](const std::function<void()>& wait) {
    global.unlock();
    wait();
    global.lock();
  };
  const auto while_waiting = [&](const std::function<void()>& wait) {
    ++waits;
    unlocked(wait);
  };
  CodeCache<int> cache(word_host(), {.while_waiting = while_waiting});
  in_parallel(2, [&](int) {
    const std::lock_guard hold(global);
    const auto compile = [&] {
      while (waits == 0)
        unlocked(std::this_thread::yield);
      return *call(cache, 2);
    };
    EXPECT_EQ(*call(cache, 1, compile), 2);
  });
  EXPECT_TRUE(call(cache, 3));
  EXPECT_EQ(waits, 1);
  EXPECT_EQ(cache.stats().compiles, 3U);
}

TEST(Threads, LoseNoHitOfAnEntry) {
  constexpr int kThreads = 4, kCalls = 50'000;
  CodeCache<int> cache(word_host());
  call(cache, 1);
  in_parallel(kThreads, [&](int) {
    for (int round = 0; round < kCalls; ++round)
      call(cache, 1);
  });
  EXPECT_EQ(cache.entries().at(0).hits, std::uint64_t(kThreads) * kCalls);
}

TEST(Threads, NeverRunAFreedOrWrongEntry) {
  constexpr int kThreads = 4, kCalls = 20'000, kInputs = 6, kLimit = 4;
  std::atomic<int> live = 0;
  CodeCache<Counted> cache(word_host(), {.recompile_limit = kLimit});
  in_parallel(kThreads, [&](int seed) {
    std::minstd_rand random(seed + 1);
    CodeCache<Counted>::Hit held;
    int held_input = 0;
    for (int round = 0; round < kCalls; ++round) {
      const int a = int(random() % kInputs);
      auto hit = call(cache, a, live);
      if (!hit)
        continue;
      const auto dice = random() % 500;
      if (dice < 5)
        cache.invalidate(hit.id());
      else if (dice < 6)
        cache.clear();
      else if (dice < 20)
        std::this_thread::yield();
      ASSERT_EQ(hit->value, a);
      ASSERT_TRUE(!held || held->value == held_input);
      if (dice % 8 == 0) {
        held = std::move(hit);
        held_input = a;
      }
    }
  });

  const CacheStats stats = cache.stats();
  EXPECT_EQ(stats.hits + stats.misses, std::uint64_t(kThreads) * kCalls);
  EXPECT_GT(stats.invalidations, 100U);
  EXPECT_LE(stats.entries, std::size_t(kLimit));
  EXPECT_EQ(live, int(stats.entries));
}

struct Box : Reclaimer::Garbage {
  explicit Box(std::atomic<int>& live) : counted(live, 42) {}
  Counted counted;
};

TEST(Reclaimer, LeavesWhatIsRetiredForLaterToThePin) {
  std::atomic<int> live = 0;
  Reclaimer reclaimer;
  auto pin = reclaimer.pin();
  reclaimer.retire_later(std::make_unique<Box>(live));
  EXPECT_EQ(live, 1);
  pin = {};
  EXPECT_EQ(live, 0);
}

// With nothing to compile, swaps come far more often than any cache could make them.
TEST(Reclaimer, FreesEverythingAndNothingEarly) {
  std::atomic<int> live = 0;
  Reclaimer reclaimer;
  std::atomic<Box*> shared = new Box(live);
  in_parallel(4, [&](int index) {
    for (int round = 0; round < 50'000; ++round) {
      const auto pin = reclaimer.pin();
      const Box* box = shared;
      if (round % 4 == index)
        reclaimer.retire(std::unique_ptr<Box>(shared.exchange(new Box(live))));
      ASSERT_EQ(box->counted.value, 42);
    }
  });
  EXPECT_EQ(live, 1);
  EXPECT_EQ(reclaimer.pin_count(), 200'000U);
  delete shared.load();
}

} // namespace
} // namespace guardjit::testing
