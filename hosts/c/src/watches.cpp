#include "watches.h"

#include "boundary.h"

#include <guardjit/dispatch/watchpoint.h>

#include <algorithm>
#include <unordered_set>

struct gj_watchpoint : guardjit::Watchpoint {};

namespace guardjit::c {
namespace {

/// Covers the objects that the host has given a watchpoint for. Any other load is polled.
class ObjectWatch final : public SubscribingWatch {
public:
  explicit ObjectWatch(const gj_host& host) : host_(host) {}

  static ir::Word observe_object(ir::Watch& watch, ir::Word address, ir::Word, ir::Word) {
    auto& self = static_cast<ObjectWatch&>(watch);
    if (const gj_watchpoint* point = self.host_.watchpoint_of(self.host_.data, address)) {
      self.subscribe(*point);
      self.objects_.insert(address);
    }
    return address;
  }

  bool covers(ir::Word base, std::int32_t, std::size_t) override { return objects_.contains(base); }

private:
  void finish() override { std::exchange(objects_, {}); }

  const gj_host host_;
  std::unordered_set<ir::Word> objects_;
};

const void* same_address(const void* address) { return address; }

constexpr ir::HostFunction kWatched = [] {
  ir::HostFunction function = ir::host_function<same_address>("watched", ir::Effect::Reads);
  function.observe = ObjectWatch::observe_object;
  return function;
}();

} // namespace

ir::Operand watched(ir::Operand address, ir::Builder& out) { return out.call(kWatched, address); }

ir::WatchFactory watch_factory_for(const ir::Program& program, const gj_host& host) {
  if (!host.watchpoint_of || std::ranges::count(program.code.functions, &kWatched) == 0)
    return {};
  return [host] { return std::make_shared<ObjectWatch>(host); };
}

extern "C" {

gj_status gj_watchpoint_new(gj_watchpoint** point) {
  return hand_out(point, [] { return new gj_watchpoint; });
}

void gj_watchpoint_fire(gj_watchpoint* point) {
  if (point)
    point->fire();
}

void gj_watchpoint_free(gj_watchpoint* point) { delete point; }

} // extern "C"
} // namespace guardjit::c
