#pragma once

#include <guardjit/guards_set.h>
#include <guardjit/ir/builder.h>
#include <guardjit/native/layout.h>

namespace guardjit::native {

using ir::Op;
using ir::Operand;

/// Where a source's value lies while one guard is lowered. The checks that make it safe to read
/// have been emitted.
struct Place {
  /// The place `extra` bytes into this one.
  Place member(const Layout& type, std::int64_t extra, const Source& name) const {
    return {&type, base, offset + extra, name, all, out};
  }
  /// The place at an address that the check has computed.
  Place at(const Layout& type, Operand address, const Source& name) const {
    return {&type, address, 0, name, all, out};
  }

  Operand load(Op op, std::int64_t extra = 0) const { return out->load(op, base, offset + extra); }
  Operand address() const {
    return offset ? out->emit(Op::Advance, base, out->literal(offset)) : base;
  }

  /// These two emit an exit that blames this place's source.
  void expect(Operand found, Operand expected, const ir::Aspect& aspect, int index = 0) const {
    out->blame(source);
    out->expect(found, expected, &aspect, index);
  }
  void require(Operand word, const ir::Aspect& aspect) const {
    out->blame(source);
    out->require(word, &aspect);
  }
  /// Throws Error for a guard whose predicate makes no sense on this type.
  [[noreturn]] void refuse(std::string_view expected) const;

  /// Finds another guard's predicate on this source. A caller that relies on it must check it too.
  template <class P>
  const P* hint() const {
    for (const Guard* guard : all->on(source))
      if (const P* predicate = std::get_if<P>(&guard->predicate()))
        return predicate;
    return nullptr;
  }

  const Layout* layout;
  Operand base;
  std::int64_t offset;
  Source source;
  const GuardsSet* all;
  ir::Builder* out;
};

/// Lowers steps and predicates on one C++ type; what a type does not override, it refuses. Layouts
/// only emit code: no check calls one.
///
/// A Constant passed here lives in a guard or a source, so its address can key Builder::data.
class Layout {
public:
  Layout(detail::TypeInfo type, std::string name) : type_(type), name_(std::move(name)) {}
  virtual ~Layout() = default;

  const std::type_info& type() const { return *type_.id; }
  std::size_t size() const { return type_.size; }
  /// The type's name, as TypeIs spells it.
  const std::string& name() const { return name_; }

  /// Follows a pointer, and exits if it is null. For any other type it returns the same place.
  virtual Place pointee(const Place& place) const { return place; }

  /// Takes the last step of `source`. `key` is the place of its key source, if it has one.
  virtual Place step(const Place& place, const Source& source, const Place* key) const;
  virtual Operand number(const Place& place, NumberType type) const;
  /// Returns the place of the value's TensorView.
  virtual Place tensor(const Place& place) const;
  /// Returns an address that no other object has.
  virtual Operand identity(const Place& place) const { return place.address(); }
  /// Returns the value's address, to pass to a host function that takes a `type`.
  virtual Operand argument(const Place& place, const std::type_info& type) const;

  virtual void type_is(const Place& place, const Constant& type) const;
  virtual void id_is(const Place& place, const Constant& object) const;
  virtual void is_none(const Place& place, bool none) const;
  virtual void is_alive(const Place& place) const;
  virtual void length_is(const Place& place, std::int64_t length) const;
  virtual void equals(const Place& place, const Constant& value) const;
  virtual void has_attr(const Place& place, const HasAttr& attribute) const;
  virtual void has_key(const Place& place, const HasKey& key) const;
  virtual void keys_are(const Place& place, const Constant::List& keys) const;

private:
  detail::TypeInfo type_;
  std::string name_;
};

/// Follows pointers to the end.
Place dereference(Place place);
/// A C++ type's name.
std::string demangle(const std::type_info& type);

inline constexpr ir::Aspect kLength = ir::aspect_of(ir::Property::Length);
inline constexpr ir::Aspect kNoItem = ir::missing("no such item");
inline constexpr ir::Aspect kIsNone = {"expected a value, found none"};
inline constexpr ir::Aspect kDead = {"the referent is dead"};
inline constexpr ir::Aspect kAnotherObject = {"is another object"};

} // namespace guardjit::native
