#pragma once

#include <guardjit/ir/code.h>
#include <guardjit/result.h>

#include <atomic>
#include <bit>
#include <chrono>
#include <memory>
#include <string>

// One engine serves the process. It compiles code once that has been interpreted often enough, and
// the most used code first. It does so on a thread of its own, which runs only while there is work.
// A fork or an exit waits for the compile in progress.

namespace guardjit {
class Store;
} // namespace guardjit

namespace guardjit::orc {

/// The native form of one ir::Code. The machine code is freed after the last handle goes.
class Routine {
public:
  /// Returns the raw form of an ir::Verdict.
  using Entry = std::uint32_t (*)(const ir::Word* pool, const ir::Word* roots) noexcept;

  /// Code is queued for compiling when it has been interpreted this many times.
  static constexpr std::uint32_t kHotRuns = 64;

  virtual ~Routine() = default;

  /// Null until compiled, and for good if LLVM fails.
  Entry entry() const { return entry_.load(std::memory_order_acquire); }

  /// Notes that the code was interpreted. A few of the calls take a lock, to queue it.
  void count_run() const noexcept {
    // Counting stops at last, so that threads do not share a written line for ever.
    const std::uint32_t runs = runs_.load(std::memory_order_relaxed) + 1;
    if (runs > kMaxRuns)
      return;
    runs_.store(runs, std::memory_order_relaxed);
    // It asks more than once, because a fork leaves the child's queue without a thread.
    if (runs >= kHotRuns && std::has_single_bit(runs)) [[unlikely]]
      request();
  }
  std::uint32_t runs() const { return runs_.load(std::memory_order_relaxed); }

protected:
  virtual void request() const noexcept {}

  std::atomic<Entry> entry_ = nullptr;

private:
  static constexpr std::uint32_t kMaxRuns = 1 << 20;
  mutable std::atomic<std::uint32_t> runs_ = 0;
};

/// Returns the routine for verified code, which equal code shares. It is compiled when it gets hot,
/// or at the next wait().
std::shared_ptr<const Routine> compile(const ir::Code& code);

/// Blocks until every routine, hot or not, is compiled, has failed, or is freed.
void wait();

/// False in a build with GUARDJIT_LLVM=OFF, where every check is interpreted.
bool has_llvm();

/// While off, compile() returns routines that stay interpreted. It starts off if the environment
/// has GUARDJIT_ORC=0, and stays off without LLVM. Returns what it was.
bool set_enabled(bool enabled);

/// From now on, machine code that is due to be compiled is loaded from the store if it is there,
/// and is otherwise saved there. Null turns that off. A fault of the store costs only a compile.
void set_store(std::shared_ptr<Store> store);

struct Stats {
  std::size_t compiled = 0;
  /// Routines that came from the store, and so were not compiled.
  std::size_t loaded = 0;
  /// Requests that found equal code already there.
  std::size_t shared = 0;
  std::size_t failed = 0;
  /// Routines whose machine code is in memory now.
  std::size_t live = 0;
  /// Includes the time spent loading and saving.
  std::chrono::duration<double> compile_time{};
  std::string last_error;
  std::string last_store_error;
};
Stats stats();

enum class Listing : std::uint8_t { Llvm, Assembly };
/// What compile() makes of `code`, as text.
Result<std::string> listing(const ir::Code& code, Listing form);

} // namespace guardjit::orc
