#pragma once

#include <cstddef>

// Tensors come and go in the same sizes on every call, so each thread keeps the blocks that it has
// freed, up to a limit, and a steady caller never reaches the system's allocator.

namespace guardjit::native {

/// The block is aligned to a cache line.
void* pool_allocate(std::size_t bytes);
/// Any thread may free a block, whichever allocated it.
void pool_free(void* block, std::size_t bytes) noexcept;

template <class T>
struct PoolAllocator {
  using value_type = T;

  PoolAllocator() = default;
  template <class U>
  PoolAllocator(const PoolAllocator<U>&) noexcept {}

  T* allocate(std::size_t count) { return static_cast<T*>(pool_allocate(count * sizeof(T))); }
  void deallocate(T* block, std::size_t count) noexcept { pool_free(block, count * sizeof(T)); }
  bool operator==(const PoolAllocator&) const = default;
};

} // namespace guardjit::native
