#pragma once

#include <atomic>
#include <cstdint>

namespace guardjit {

/// Lets the first thread that counts do so without a locked instruction, which is slow beside a
/// small hit.
class FirstThread {
public:
  /// Adds one to `count` if this is that thread, and returns whether it did.
  bool try_add(std::atomic<std::uint64_t>& count) noexcept {
    // No two living threads share this address, and reading it allocates nothing.
    const void* self = __builtin_thread_pointer();
    const void* first = first_.load(std::memory_order_relaxed);
    if (first != self && (first || !first_.compare_exchange_strong(first, self))) [[unlikely]]
      return false;
    count.store(count.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
    return true;
  }

private:
  std::atomic<const void*> first_ = nullptr;
};

/// One CPU's share of a count. It is exact, whichever threads add to it.
class CpuCounter {
public:
  void add() noexcept {
    if (!first_.try_add(own_))
      others_.fetch_add(1, std::memory_order_relaxed);
  }
  std::uint64_t total() const { return own_ + others_; }

private:
  FirstThread first_;
  std::atomic<std::uint64_t> own_ = 0, others_ = 0;
};

} // namespace guardjit
