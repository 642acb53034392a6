#include "watching.h"

#include <deque>
#include <mutex>

namespace guardjit::native {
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

ir::Word detail::give_up(ir::Watch& watch, ir::Word, ir::Word, ir::Word) {
  watch.give_up();
  return 0;
}

namespace {

struct NativeWatch final : ir::Watch {
  std::deque<detail::Subscription> subscriptions;
};

ir::Word subscribe(ir::Watch& watch, ir::Word object, ir::Word offset, ir::Word) {
  const auto* point = ir::from_word<const Watchpoint*>(object + offset);
  static_cast<NativeWatch&>(watch).subscriptions.emplace_back(watch, *point);
  watch.cover_all_below();
  return object;
}

const void* enter(const void* object, std::int64_t /*watchpoint*/) { return object; }
const void* leave(const void* object) { return object; }

constexpr ir::HostFunction kWatched = [] {
  ir::HostFunction function = ir::host_function<enter>("watched", ir::Effect::Reads);
  function.observe = subscribe;
  return function;
}();
constexpr auto kUnwatched = detail::unwatchable_function<leave>("unwatched");

} // namespace

Place watched(const Place& place, std::int64_t offset) {
  const Operand address = place.out->call(kWatched, place.address(), place.out->literal(offset));
  return place.at(*place.layout, address, place.source);
}

Place unwatched(const Place& place) {
  return place.at(*place.layout, place.out->call(kUnwatched, place.address()), place.source);
}

ir::WatchFactory watch_factory_for(const ir::Program& program) {
  if (std::ranges::count(program.code.functions, &kWatched) == 0)
    return {};
  return [] { return std::make_shared<NativeWatch>(); };
}

} // namespace guardjit::native
