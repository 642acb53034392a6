#pragma once

#include <guardjit/ir/code.h>
#include <guardjit/result.h>

#include <atomic>
#include <chrono>
#include <memory>
#include <string>

// One engine serves the process. It compiles on a thread of its own, which starts with the first
// request and ends with the last. A fork or an exit waits for the compile in progress.

namespace guardjit::orc {

/// The native form of one ir::Code. The machine code is freed after the last handle goes.
class Routine {
public:
  /// Returns the raw form of an ir::Verdict.
  using Entry = std::uint32_t (*)(const ir::Word* pool, const ir::Word* roots) noexcept;

  /// Null until compiled, and for good if LLVM fails.
  Entry entry() const { return entry_.load(std::memory_order_acquire); }

protected:
  std::atomic<Entry> entry_ = nullptr;
};

/// Queues verified code and returns at once. Equal code shares one routine.
std::shared_ptr<const Routine> compile(const ir::Code& code);

/// Blocks until all that was queued is compiled, has failed, or is freed.
void wait();

/// While off, compile() returns routines that stay interpreted. It starts off if the environment
/// has GUARDJIT_ORC=0. Returns what it was.
bool set_enabled(bool enabled);

struct Stats {
  std::size_t compiled = 0;
  /// Requests that found equal code already there.
  std::size_t shared = 0;
  std::size_t failed = 0;
  /// Routines whose machine code is in memory now.
  std::size_t live = 0;
  std::chrono::duration<double> compile_time{};
  std::string last_error;
};
Stats stats();

enum class Listing : std::uint8_t { Llvm, Assembly };
/// What compile() makes of `code`, as text.
Result<std::string> listing(const ir::Code& code, Listing form);

} // namespace guardjit::orc
