#include <guardjit/dispatch/compile_lock.h>

#include <condition_variable>
#include <mutex>

namespace guardjit {

struct CompileLock::Thread {
  const CompileLock* awaited = nullptr;
};

namespace {

/// Protects the record of which thread holds and which awaits each lock. That never has a cycle.
struct Graph {
  std::mutex mutex;
  std::condition_variable released;
};

Graph& graph() {
  // It is leaked, since destroying a condition variable at exit would wait for its waiters.
  static Graph& instance = *new Graph;
  return instance;
}

} // namespace

bool CompileLock::is_held_up_by(const Thread& thread) const {
  for (const CompileLock* lock = this; lock && lock->owner_; lock = lock->owner_->awaited)
    if (lock->owner_ == &thread)
      return true;
  return false;
}

bool CompileLock::try_lock(const Thread& self) {
  const std::lock_guard hold(graph().mutex);
  if (owner_ && !is_held_up_by(self))
    return false;
  if (!owner_)
    owner_ = &self;
  ++depth_;
  return true;
}

void CompileLock::wait(Thread& self) const {
  std::unique_lock hold(graph().mutex);
  // The owner may have begun to wait for this thread since try_lock().
  if (is_held_up_by(self))
    return;
  self.awaited = this;
  graph().released.wait(hold, [&] { return !owner_; });
  self.awaited = nullptr;
}

void CompileLock::lock(const WhileWaiting& while_waiting) {
  static thread_local Thread self;
  // Waiting takes nothing, so the lock is not lost if `while_waiting` throws or never returns.
  while (!try_lock(self)) {
    if (while_waiting)
      while_waiting([this] { wait(self); });
    else
      wait(self);
  }
}

void CompileLock::unlock() {
  const std::lock_guard hold(graph().mutex);
  if (--depth_ == 0) {
    owner_ = nullptr;
    graph().released.notify_all();
  }
}

} // namespace guardjit
