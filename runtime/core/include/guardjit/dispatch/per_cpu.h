#pragma once

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <memory>
#include <span>

namespace guardjit {

inline constexpr std::size_t kCacheLine = 64;

inline unsigned current_cpu() { return unsigned(sched_getcpu()); }

/// A zeroed T for each CPU, on a cache line of its own. Threads migrate, so a T must be safe to
/// share. Slots per thread would not do: running threads could collide on one, and in a library
/// that was loaded with dlopen, a thread's first use of a thread_local allocates.
template <class T>
class PerCpu {
public:
  struct alignas(kCacheLine) Slot : T {};

  T& local(unsigned cpu = current_cpu()) { return slots_[cpu & mask_]; }
  std::span<const Slot> all() const { return {slots_.get(), mask_ + 1}; }

private:
  static std::size_t slot_count() {
    static const long cpus = sysconf(_SC_NPROCESSORS_CONF);
    return std::bit_ceil(std::size_t(std::max(cpus, 1L)));
  }

  std::size_t mask_ = slot_count() - 1;
  std::unique_ptr<Slot[]> slots_ = std::make_unique<Slot[]>(mask_ + 1);
};

} // namespace guardjit
