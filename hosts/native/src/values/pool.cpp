#include "pool.h"

#include <algorithm>
#include <array>
#include <bit>
#include <new>
#include <utility>

#if defined(__SANITIZE_ADDRESS__)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, size)
#define ASAN_UNPOISON_MEMORY_REGION(address, size)
#endif

namespace guardjit::native {
namespace {

constexpr std::size_t kLine = 64;
constexpr std::size_t kMaxKept = std::size_t(256) << 20;

/// Rounds up to a power of two, unless the block is too large to keep.
std::size_t capacity_for(std::size_t bytes) {
  return bytes > kMaxKept ? bytes : std::bit_ceil(std::max(bytes, kLine));
}

struct Block {
  Block* next;
};

/// It has no destructor, as tensors may be freed after the thread's destructors have run.
struct Pool {
  void drain() {
    for (Block*& first : lists)
      while (first)
        operator delete(std::exchange(first, first->next), std::align_val_t(kLine));
    kept = 0;
  }

  std::array<Block*, std::bit_width(kMaxKept)> lists = {};
  std::size_t kept = 0;
  bool is_closed = false;
};

constinit thread_local Pool pool;

struct Closer {
  ~Closer() {
    pool.drain();
    pool.is_closed = true;
  }
};

} // namespace

void* pool_allocate(std::size_t bytes) {
  const std::size_t capacity = capacity_for(bytes);
  if (capacity <= kMaxKept) {
    if (Block*& first = pool.lists[std::countr_zero(capacity)]) {
      pool.kept -= capacity;
      ASAN_UNPOISON_MEMORY_REGION(first, bytes);
      return std::exchange(first, first->next);
    }
  }
  return operator new(capacity, std::align_val_t(kLine));
}

void pool_free(void* block, std::size_t bytes) noexcept {
  const std::size_t capacity = capacity_for(bytes);
  if (capacity > kMaxKept || pool.is_closed)
    return operator delete(block, std::align_val_t(kLine));
  thread_local const Closer closer;
  // A full pool starts afresh, or blocks of sizes that are no longer used would fill it for good.
  if (pool.kept + capacity > kMaxKept)
    pool.drain();
  Block*& first = pool.lists[std::countr_zero(capacity)];
  first = new (block) Block{first};
  pool.kept += capacity;
  ASAN_POISON_MEMORY_REGION(first + 1, capacity - sizeof(Block));
}

} // namespace guardjit::native
