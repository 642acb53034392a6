#include "watching.h"

namespace guardjit::native {

ir::Word detail::give_up(ir::Watch& watch, ir::Word, ir::Word, ir::Word) {
  watch.give_up();
  return 0;
}

namespace {

ir::Word subscribe(ir::Watch& watch, ir::Word object, ir::Word offset, ir::Word) {
  const auto* point = ir::from_word<const Watchpoint*>(object + offset);
  static_cast<SubscribingWatch&>(watch).subscribe(*point);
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
  return [] { return std::make_shared<SubscribingWatch>(); };
}

} // namespace guardjit::native
