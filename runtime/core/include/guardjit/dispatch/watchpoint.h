#pragma once

#include <guardjit/ir/watch.h>

#include <forward_list>

namespace guardjit {

namespace detail {
struct Subscription;
} // namespace detail

/// Stands for facts that a host promises to tell of: it fires the watchpoint before or with any
/// change to them. A watchpoint fires itself when it is destroyed, moved from or assigned to.
class Watchpoint {
public:
  Watchpoint() = default;
  Watchpoint(const Watchpoint&) noexcept {}
  Watchpoint(Watchpoint&& other) noexcept { other.fire(); }
  Watchpoint& operator=(const Watchpoint&) noexcept {
    fire();
    return *this;
  }
  Watchpoint& operator=(Watchpoint&& other) noexcept {
    other.fire();
    return *this = other;
  }
  ~Watchpoint() { fire(); }

  /// From any thread. One load, unless a fast path has come to rely on it since it last fired.
  void fire() const noexcept {
    if (first_.load(std::memory_order_acquire)) [[unlikely]]
      trip_subscribers();
  }

private:
  friend detail::Subscription;
  void trip_subscribers() const noexcept;

  mutable std::atomic<detail::Subscription*> first_ = nullptr;
};

/// A watch that watchpoints trip. Either side may be destroyed first.
class SubscribingWatch : public ir::Watch {
public:
  SubscribingWatch();
  ~SubscribingWatch() override;

  /// The instruction being observed rests on `point`, so its next firing trips the watch.
  void subscribe(const Watchpoint& point);

private:
  std::forward_list<std::unique_ptr<detail::Subscription>> subscriptions_;
};

} // namespace guardjit
