#pragma once

#include <guardjit/dispatch/per_cpu.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <utility>

namespace guardjit {

/// Frees what a writer has unlinked, once the readers that could have seen it are gone. Nobody
/// waits, locks or allocates: whoever lets go last does the freeing.
///
/// A reader counts itself in and out of one of two phases. Garbage is freed when each phase has
/// been seen empty since it was retired. New readers join the open phase, so the closed one is sure
/// to drain, and then the two swap. Garbage can only be waiting for the closed phase, so readers of
/// the open one write to nothing but their own CPU's line.
///
/// Twice, each side writes one word and then reads the other side's, and one of them must notice.
/// Acquire and release do not promise that, so all four accesses are sequentially consistent:
///  1. A reader counts itself in, then loads the shared pointer. A writer replaces the pointer,
///     then reads the counts. Either the reader is counted, or it never sees the garbage.
///  2. A reader counts itself out, then loads the phase. A collector closes the phase, then reads
///     the counts. Either the collector sees it gone, or the reader collects.
/// Counting out also releases the reader's accesses to the thread that frees.
class Reclaimer {
  struct Readers {
    std::atomic<std::uint64_t> entered, left;
  };

public:
  class Garbage {
  public:
    virtual ~Garbage() = default;

  private:
    friend Reclaimer;
    Garbage* next_ = nullptr;
  };

  /// While a pin lives, the reclaimer frees nothing that was reachable since the pin was made.
  class Pin {
  public:
    Pin() = default;
    Pin(Pin&& other) noexcept
        : owner_(other.owner_), readers_(std::exchange(other.readers_, nullptr)),
          phase_(other.phase_) {}
    Pin& operator=(Pin other) noexcept {
      std::swap(owner_, other.owner_);
      std::swap(readers_, other.readers_);
      std::swap(phase_, other.phase_);
      return *this;
    }
    ~Pin() {
      if (!readers_)
        return;
      ++readers_->left;
      if (owner_->open_.load() != phase_ || owner_->retired_.load()) [[unlikely]]
        owner_->collect();
    }

    explicit operator bool() const { return readers_ != nullptr; }

  private:
    friend Reclaimer;
    // Reading a stale phase is harmless, since garbage waits for both phases to drain.
    Pin(Reclaimer& owner, unsigned cpu)
        : owner_(&owner), phase_(owner.open_.load(std::memory_order_relaxed)) {
      readers_ = &owner.readers_.local(cpu)[phase_];
      ++readers_->entered;
    }

    Reclaimer* owner_ = nullptr;
    Readers* readers_ = nullptr;
    unsigned phase_ = 0;
  };

  /// Every pin must be gone by now. The last of them has freed all the garbage.
  ~Reclaimer();

  /// Load the shared pointer after this, with sequential consistency.
  [[nodiscard]] Pin pin(unsigned cpu = current_cpu()) noexcept { return {*this, cpu}; }
  /// Takes garbage that a sequentially consistent store has unlinked. It may run destructors, also
  /// of other garbage, so the caller must hold no lock that they could need.
  void retire(std::unique_ptr<Garbage> garbage) noexcept;
  /// Like retire(), but runs no destructor. The caller must hold a pin, whose release collects.
  void retire_later(std::unique_ptr<Garbage> garbage) noexcept;
  /// How many pins were ever made.
  std::uint64_t pin_count() const;

private:
  static void splice(Garbage* from, Garbage*& onto);
  bool is_empty(unsigned phase) const;
  void advance(Garbage*& dead);
  void collect() noexcept;

  PerCpu<std::array<Readers, 2>> readers_;
  std::atomic<unsigned> open_ = 0;
  std::atomic<Garbage*> retired_ = nullptr;

  /// Counts unserved calls of collect(). The thread that raises it from zero owns the lists below.
  alignas(kCacheLine) std::atomic<std::size_t> requests_ = 0;
  Garbage* awaits_both_ = nullptr;
  Garbage* awaits_closed_ = nullptr;
};

} // namespace guardjit
