#include "watching.h"

namespace guardjit::native {
namespace {

using detail::LazyLayout;
using detail::TypeInfo;

constexpr ir::Aspect kNotNone = {"expected none, found a value"};

/// A type that stands for what it points to. The host follows it by itself, except for the members
/// here, which it calls on the pointer.
class IndirectLayout : public Layout {
public:
  using Layout::Layout;

  Operand argument(const Place& place, const std::type_info& wanted) const override {
    if (wanted == type())
      return place.address();
    const Place target = pointee(place);
    return target.layout->argument(target, wanted);
  }

  void is_none(const Place& place, bool none) const override {
    const Place target = pointee(place);
    target.layout->is_none(target, none);
  }

  void type_is(const Place& place, const Constant& type) const override {
    const Place target = pointee(place);
    target.layout->type_is(target, type);
  }

  void equals(const Place& place, const Constant& value) const override {
    const Place target = pointee(place);
    target.layout->equals(target, value);
  }
};

/// A raw or smart pointer. A null one counts as none.
class PointerLayout final : public IndirectLayout {
public:
  PointerLayout(TypeInfo type, LazyLayout pointee, std::int64_t offset)
      : IndirectLayout(type, "pointer"), pointee_(pointee), offset_(offset) {}

  Operand load(const Place& place) const { return place.load(Op::LoadRef, offset_); }

  Place pointee(const Place& place) const override {
    const Operand pointer = load(place);
    place.require(pointer, kIsNone);
    return place.at(pointee_(), pointer, place.source);
  }

  void is_none(const Place& place, bool none) const override {
    if (none)
      place.expect(load(place), place.out->literal(0), kNotNone);
    else
      IndirectLayout::is_none(place, false);
  }

  void type_is(const Place& place, const Constant& type) const override {
    if (type == to_string(Kind::None))
      is_none(place, true);
    else
      IndirectLayout::type_is(place, type);
  }

  void equals(const Place& place, const Constant& value) const override {
    if (value.is_none())
      is_none(place, true);
    else
      IndirectLayout::equals(place, value);
  }

private:
  LazyLayout pointee_;
  std::int64_t offset_;
};

class WatchedLayout final : public IndirectLayout {
public:
  WatchedLayout(TypeInfo type, LazyLayout value, std::int64_t watchpoint)
      : IndirectLayout(type, "Watched"), value_(value), watchpoint_(watchpoint) {}

  Place pointee(const Place& place) const override {
    return watched(place, watchpoint_).member(value_(), 0, place.source);
  }

private:
  LazyLayout value_;
  std::int64_t watchpoint_;
};

/// A std::weak_ptr. Its referent is read from the pointer inside it, and is null once it expires.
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

  /// This layout has no C++ type, so that a callback is given the pointee and never the pointer.
  PointerLayout referent_;
  const ir::HostFunction* if_alive_;
};

} // namespace

const Layout& detail::pointer_layout(TypeInfo type, LazyLayout pointee, std::int64_t offset) {
  return *new PointerLayout(type, pointee, offset);
}

const Layout& detail::watched_layout(TypeInfo type, LazyLayout value, std::int64_t watchpoint) {
  return *new WatchedLayout(type, value, watchpoint);
}

const Layout& detail::weak_layout(TypeInfo type, LazyLayout pointee, std::int64_t offset,
                                  const ir::HostFunction& if_alive) {
  return *new WeakLayout(type, pointee, offset, if_alive);
}

} // namespace guardjit::native
