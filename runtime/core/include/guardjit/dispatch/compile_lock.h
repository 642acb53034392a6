#pragma once

#include <functional>

namespace guardjit {

/// Calls `wait`, which blocks until another thread's compile ends. A virtual machine lets go of its
/// global lock before that and takes it back afterwards. The thread gains no lock of ours
/// meanwhile.
using WhileWaiting = std::function<void(const std::function<void()>& wait)>;

/// Lets one thread at a time compile a function. Locks are released in reverse order. Tracing f may
/// call f, or call g while another thread traces g and calls f. So a thread whose wait would close
/// a cycle enters without waiting. That is safe, because the owner is either the same thread or
/// blocked until this one is done.
class CompileLock {
public:
  /// Uses `while_waiting`, if there is one, each time that it finds the lock taken.
  void lock(const WhileWaiting& while_waiting = {});
  void unlock();

private:
  struct Thread;
  bool is_held_up_by(const Thread& thread) const;
  bool try_lock(const Thread& self);
  void wait(Thread& self) const;

  const Thread* owner_ = nullptr;
  unsigned depth_ = 0;
};

} // namespace guardjit
