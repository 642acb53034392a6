#pragma once

namespace guardjit {

/// Lets one thread at a time compile a function. Locks are released in reverse order. Tracing f may
/// call f, or call g while another thread traces g and calls f. So a thread whose wait would close
/// a cycle enters without waiting. That is safe, because the owner is either the same thread or
/// blocked until this one is done.
class CompileLock {
public:
  void lock();
  void unlock();

private:
  struct Thread;
  bool is_held_up_by(const Thread& thread) const;

  const Thread* owner_ = nullptr;
  unsigned depth_ = 0;
};

} // namespace guardjit
