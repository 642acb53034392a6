#include "word_host.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <thread>

namespace {

// Per thread, as the JIT's own thread allocates when it likes.
thread_local std::size_t allocations = 0;

void* allocate(std::size_t size, std::size_t alignment = alignof(std::max_align_t)) noexcept {
  ++allocations;
  void* memory = nullptr;
  if (posix_memalign(&memory, std::max(alignment, sizeof(void*)), size) != 0)
    std::abort();
  return memory;
}

} // namespace

using Align = std::align_val_t;
using NoThrow = const std::nothrow_t&;
void* operator new(std::size_t size) { return allocate(size); }
void* operator new(std::size_t size, NoThrow) noexcept { return allocate(size); }
void* operator new(std::size_t size, Align to) { return allocate(size, std::size_t(to)); }
void* operator new(std::size_t size, Align to, NoThrow) noexcept {
  return allocate(size, std::size_t(to));
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }
void operator delete(void* memory, Align) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t, Align) noexcept { std::free(memory); }

namespace guardjit::testing {
namespace {

/// Runs `body` on a thread that has never looked anything up.
template <class Body>
std::size_t allocations_of(Body body) {
  std::size_t count = 0;
  std::thread([&] {
    const std::size_t before = allocations;
    body();
    count = allocations - before;
  }).join();
  return count;
}

void expect_free_lookups(std::size_t native_entries) {
  CodeCache<int> cache(word_host(), {.recompile_limit = 3});
  EXPECT_GT(allocations_of([&] { call(cache, 1); }), 0U);
  call(cache, 2);
  // Enough for the choice to go through a probe.
  call(cache, 4);
  orc::wait();
  ASSERT_EQ(cache.stats().native_entries, native_entries);

  EXPECT_EQ(allocations_of([&] { EXPECT_TRUE(cache.lookup(roots(2))); }), 0U);
  EXPECT_EQ(allocations_of([&] { EXPECT_FALSE(cache.lookup(roots(3))); }), 0U);
  EXPECT_EQ(allocations_of([&] { EXPECT_TRUE(call(cache, 2)); }), 0U);
  EXPECT_EQ(allocations_of([&] { EXPECT_FALSE(call(cache, 3)); }), 0U);
}

TEST(Allocation, NoneInNativeLookups) { expect_free_lookups(3); }

TEST(Allocation, NoneInInterpretedLookups) {
  const WithoutJit interpreted;
  expect_free_lookups(0);
}

// Handing native code back to the JIT may allocate, as may an artifact's destructor.
TEST(Allocation, NoneInReclaiming) {
  const WithoutJit interpreted;
  std::atomic<int> live = 0;
  CodeCache<Counted> cache(word_host());
  auto hit = call(cache, 1, live);
  cache.clear();
  EXPECT_EQ(allocations_of([&] { hit = {}; }), 0U);
  EXPECT_EQ(live, 0);
}

} // namespace
} // namespace guardjit::testing
