#include "place.h"

namespace guardjit::native {
namespace {

using detail::LazyLayout;
using detail::TypeInfo;

constexpr ir::Aspect kNotNone = {"expected none, found a value"};

/// Null is none. Any other pointer stands for its pointee, so the host dereferences it for all but
/// the members here.
class PointerLayout final : public Layout {
public:
  PointerLayout(TypeInfo type, LazyLayout pointee, std::int64_t offset)
      : Layout(type, "pointer"), pointee_(pointee), offset_(offset) {}

  Operand load(const Place& place) const { return place.load(Op::LoadRef, offset_); }

  Place pointee(const Place& place) const override {
    const Operand pointer = load(place);
    place.require(pointer, kIsNone);
    return place.at(pointee_(), pointer, place.source);
  }

  Operand argument(const Place& place, const std::type_info& wanted) const override {
    return wanted == type() ? place.address() : pointee_().argument(pointee(place), wanted);
  }

  void is_none(const Place& place, bool none) const override {
    if (none)
      place.expect(load(place), place.out->literal(0), kNotNone);
    else
      pointee_().is_none(pointee(place), false);
  }

  void type_is(const Place& place, const Constant& type) const override {
    if (type == to_string(Kind::None))
      is_none(place, true);
    else
      pointee_().type_is(pointee(place), type);
  }

  void equals(const Place& place, const Constant& value) const override {
    if (value.is_none())
      is_none(place, true);
    else
      pointee_().equals(pointee(place), value);
  }

private:
  LazyLayout pointee_;
  std::int64_t offset_;
};

/// Its referent is the pointer inside it, or inside an empty one once it has expired.
class WeakLayout final : public Layout {
public:
  WeakLayout(TypeInfo type, LazyLayout pointee, std::int64_t offset,
             const ir::HostFunction& if_alive)
      : Layout(type, "weakref"), referent_({&typeid(void), type.size}, pointee, offset),
        if_alive_(&if_alive) {}

  Place step(const Place& place, const Source& source, const Place* key) const override {
    return source.access() == Access::Call ? referent(place, source)
                                           : Layout::step(place, source, key);
  }

  void is_alive(const Place& place) const override {
    place.require(referent_.load(referent(place, place.source)), kDead);
  }

private:
  Place referent(const Place& place, const Source& source) const {
    return place.at(referent_, place.out->call(*if_alive_, place.address()), source);
  }

  /// Has no C++ type, so that no callback is handed it in place of the pointee.
  PointerLayout referent_;
  const ir::HostFunction* if_alive_;
};

} // namespace

const Layout& detail::pointer_layout(TypeInfo type, LazyLayout pointee, std::int64_t offset) {
  return *new PointerLayout(type, pointee, offset);
}

const Layout& detail::weak_layout(TypeInfo type, LazyLayout pointee, std::int64_t offset,
                                  const ir::HostFunction& if_alive) {
  return *new WeakLayout(type, pointee, offset, if_alive);
}

} // namespace guardjit::native
