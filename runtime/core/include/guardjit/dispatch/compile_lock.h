#pragma once

namespace guardjit {

/// Lets one thread at a time compile a function, and is let go in the reverse order of taking.
///
/// Tracing f may call f, or call g while another thread traces g and calls f. So a thread whose
/// wait would close a cycle goes straight in: the owner is itself, or is stuck until it is done.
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
