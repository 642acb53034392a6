#include <guardjit/dispatch/watchpoint.h>

#include <mutex>

namespace guardjit {
namespace {

/// Protects every list of subscriptions, since either the watch or the watchpoint may die first.
constinit std::mutex subscriptions_mutex;

} // namespace

/// Ties a watch to a watchpoint until that fires.
struct detail::Subscription {
  Subscription(ir::Watch& watch, const Watchpoint& point) : watch(watch), link(&point.first_) {
    const std::lock_guard lock(subscriptions_mutex);
    if (Subscription* second = next = link->load())
      second->link = &next;
    *link = this;
  }
  ~Subscription() {
    const std::lock_guard lock(subscriptions_mutex);
    if (link)
      unlink();
  }

  void unlink() {
    if (Subscription* after = next)
      after->link = link;
    // This store comes last: a watchpoint whose list is empty may be freed without the lock.
    *std::exchange(link, nullptr) = next.load();
  }

  ir::Watch& watch;
  const ir::ValueId subject = watch.subject();
  /// The pointer in the list that leads to this subscription.
  std::atomic<Subscription*>* link;
  std::atomic<Subscription*> next = nullptr;
};

void Watchpoint::trip_subscribers() const noexcept {
  const std::lock_guard lock(subscriptions_mutex);
  // Tripping comes first, so that a fire() which finds the list empty finds the watches tripped.
  while (detail::Subscription* first = first_) {
    first->watch.trip(first->subject);
    first->unlink();
  }
}

SubscribingWatch::SubscribingWatch() = default;
SubscribingWatch::~SubscribingWatch() = default;

void SubscribingWatch::subscribe(const Watchpoint& point) {
  subscriptions_.push_front(std::make_unique<detail::Subscription>(*this, point));
}

} // namespace guardjit
