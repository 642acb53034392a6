#pragma once

#include <atomic>
#include <utility>

namespace guardjit::native {

namespace detail {
struct Subscription;
} // namespace detail

/// A member by which a struct promises to tell of writes, so that checks need not look at it.
///
/// Fire it before or with any write to what guards reach through the struct, with no check of the
/// struct in between. Where watched structs nest, a write must fire the innermost one's, and need
/// not fire the others. It fires itself when it is destroyed, moved from or assigned to.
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

/// A T with a watchpoint, for a type that has no room for one, such as a Value. Guards see the T.
template <class T>
struct Watched {
  /// For a write that is made before the next check.
  T& edit() {
    watchpoint.fire();
    return value;
  }

  T value;
  Watchpoint watchpoint = {};
};

} // namespace guardjit::native
