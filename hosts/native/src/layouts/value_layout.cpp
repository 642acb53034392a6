// A guard on a Value checks its type word, and then reads the payload as that type. Reading an
// attribute's slot does not check that it is set, since an unset slot fails any check of the type.
// The few predicates that check no type call require_set().

#include "items.h"
#include "values/value_access.h"

#include <guardjit/native/predicates.h>

namespace guardjit::native {
namespace {

using namespace detail;

std::string show_type(ir::Word type) {
  return type < ir::Word(Kind::Object) ? std::string(to_string(Kind(type)))
                                       : ir::from_word<const Class*>(type)->name();
}
std::string show_name(ir::Word name) { return *ir::from_word<const std::string*>(name); }

constexpr ir::Aspect kType = {"", show_type};
constexpr ir::Aspect kTypeName = {"", show_type, show_name};
constexpr ir::Aspect kNoIdentity = {"has no identity"};
constexpr ir::Aspect kNoLength = {"has no length"};
constexpr ir::Aspect kNoAttribute = ir::missing("no such attribute");
constexpr ir::Aspect kPresent = {"should be absent"};

/// Takes the type word as an address, so that whatever watches the value watches its class too.
bool class_is_named(const Class* type, const std::string* name) {
  return ir::to_word(type) >= ir::Word(Kind::Object) && type->name() == *name;
}
const Value* find_int(const Value* container, std::int64_t index) {
  const Value key = index;
  return ValueAccess::find(container, &key);
}
bool same_constant(const Constant* a, const Constant* b) { return *a == *b; }

constexpr auto kReads = ir::Effect::Reads;
constexpr auto kClassIsNamed = ir::host_function<class_is_named>("class_is_named", kReads);
constexpr auto kFindAttr = ir::host_function<ValueAccess::find_attr>("find_attr", kReads);
constexpr auto kFindItem = ir::host_function<ValueAccess::find>("find_item", kReads);
constexpr auto kFindInt = ir::host_function<find_int>("find_int", kReads);
constexpr auto kSameConstant = ir::host_function<same_constant>("same_constant", kReads);
// These read more than their first argument, and a watch covers only that one.
constexpr auto kFindValue = unwatchable_function<ValueAccess::find>("find_value");
constexpr auto kFindString = unwatchable_function<ValueAccess::find_string>("find_string");
constexpr auto kReferent = unwatchable_function<ValueAccess::peek_referent>("referent");

Operand load_type(const Place& value) { return value.load(Op::LoadI64, ValueAccess::kType); }
Operand load_class(const Place& value) { return value.load(Op::LoadRef, ValueAccess::kType); }

void expect_kind(const Place& value, Kind kind) {
  value.expect(load_type(value), value.out->literal(int(kind)), kType);
}

void require_set(const Place& value) { value.require(load_type(value), kNoAttribute); }

/// Returns Unset unless the constant names a built-in type or is a Class.
Kind kind_of(const Constant& type) {
  if (const auto* name = type.get_if<std::string>())
    return parse_kind(*name).value_or(Kind::Unset);
  return type.get_if<Class>() ? Kind::Object : Kind::Unset;
}

void expect_type(const Place& value, const Constant& type) {
  ir::Builder& out = *value.out;
  if (const Class* exact = type.get_if<Class>())
    value.expect(load_type(value), out.constant(exact), kType);
  else if (const Kind kind = kind_of(type); kind != Kind::Unset)
    expect_kind(value, kind);
  else if (const auto* name = type.get_if<std::string>())
    value.require(out.call(kClassIsNamed, load_class(value), out.constant(name)), kTypeName);
  else
    throw Error(value.source.name() + ": expected a Class or a type's name, found " + type.text());
}

/// If another guard gives the value a kind in this range, checks that too and returns the type.
const Constant* take_type_hint(const Place& value, Kind first, Kind last) {
  const auto* hint = value.hint<TypeIs>();
  if (!hint || kind_of(hint->type) < first || kind_of(hint->type) > last)
    return nullptr;
  expect_type(value, hint->type);
  return &hint->type;
}

void require_kinds(const Place& value, Kind first, Kind last, const ir::Aspect& aspect) {
  if (take_type_hint(value, first, last))
    return;
  ir::Builder& out = *value.out;
  const Operand type = load_type(value);
  value.require(out.emit(Op::Below, out.literal(int(first) - 1), type), aspect);
  if (last != Kind::Object)
    value.require(out.emit(Op::Below, type, out.literal(int(last) + 1)), aspect);
}

Operand load_cell(const Place& value) { return value.load(Op::LoadRef, ValueAccess::kPayload); }

/// A field of the cell of a value whose kind has been checked.
template <class C, class M>
Place field(const Place& value, M C::* member) {
  const Place cell = value.at(*value.layout, load_cell(value), value.source);
  return cell.member(layout_of<M>(), offset_of(member), value.source);
}

/// Checks that a Value is a scalar, string or tensor of this kind, and returns its contents.
Place unbox(const Place& value, Kind kind) {
  expect_kind(value, kind);
  if (kind == Kind::Str)
    return field(value, &StringCell::text);
  if (kind == Kind::Tensor)
    return field(value, &TensorCell::view);
  static_assert(std::endian::native == std::endian::little, "a bool is the payload's first byte");
  const Layout& layout = kind == Kind::Bool  ? layout_of<bool>()
                         : kind == Kind::Int ? layout_of<std::int64_t>()
                                             : layout_of<double>();
  return value.member(layout, ValueAccess::kPayload, value.source);
}

Operand load_size(const Place& value) { return field(value, &SizedCell::size).load(Op::LoadI64); }

/// The first Value of an array that the cell points to.
template <class C>
Place first_of(const Place& value, const Value* C::* array) {
  return value.at(*value.layout, field(value, array).load(Op::LoadRef), value.source);
}

template <class C>
Items items_of(const Place& value, Kind kind, const Value* C::* array) {
  expect_kind(value, kind);
  const Operand size = load_size(value);
  return {first_of(value, array), size};
}

Place item_of(Items items, const Source& source, const Place* key) {
  items.take_length_hint();
  return items.item(source, key);
}

/// Finds an attribute's slot if another guard gives the object's class. The slot may be unset.
std::optional<Place> known_slot(const Place& value, const std::string& name, const Source& source) {
  const Constant* type = take_type_hint(value, Kind::Object, Kind::Object);
  const auto slot = type ? type->get_if<Class>()->slot(name) : std::nullopt;
  if (!slot)
    return std::nullopt;
  return first_of(value, &ListCell::items)
      .member(*value.layout, std::int64_t(*slot * sizeof(Value)), source);
}

Operand call_find_attr(const Place& value, const std::string& name) {
  return value.out->call(kFindAttr, value.address(), value.out->constant(&name));
}

Operand call_find_item(const Place& value, const Constant& key) {
  if (key.get_if<Constant::List>() || key.get_if<Constant::Object>())
    throw Error(value.source.name() + ": expected none, a bool, a number or a string as a key, " +
                "found " + key.text());
  // The key is boxed once, here, since a string Value stores its hash.
  const Operand boxed = value.out->data<Value>(&key, [&] { return Value::from_constant(key); });
  return value.out->call(kFindItem, value.address(), boxed);
}

Operand call_find_item(const Place& value, const Place& key) {
  if (key.layout == value.layout)
    return value.out->call(kFindValue, value.address(), key.address());
  if (key.layout->type() == typeid(std::string))
    return value.out->call(kFindString, value.address(), key.address());
  const Operand index = key.layout->number(key, NumberType::Int);
  return value.out->call(kFindInt, value.address(), index);
}

/// The Value at an address that a search returned.
Place found(const Place& owner, Operand address, const Source& source, const ir::Aspect& missing) {
  Place place = owner.at(*owner.layout, address, source);
  place.require(address, missing);
  return place;
}

Place attribute(const Place& value, const Source& source) {
  const auto* name = source.key().get_if<std::string>();
  if (!name)
    throw Error(source.name() + ": expected an attribute's name, found " + source.key().text());
  if (const auto slot = known_slot(value, *name, source))
    return *slot;
  return found(value, call_find_attr(value, *name), source, kNoAttribute);
}

Place item(const Place& value, const Source& source, const Place* key) {
  // Unless another guard says that this is a list, an integer may be the key of a dict.
  const bool is_index = key ? key->layout->type() != typeid(std::string)
                            : source.key().get_if<std::int64_t>() != nullptr;
  if (is_index && take_type_hint(value, Kind::List, Kind::List))
    return item_of(items_of(value, Kind::List, &ListCell::items), source, key);
  const Operand address = key ? call_find_item(value, *key) : call_find_item(value, source.key());
  return found(value, address, source, kNoItem);
}

Place referent(const Place& value, const Source& source) {
  expect_kind(value, Kind::Weak);
  return value.at(*value.layout, value.out->call(kReferent, value.address()), source);
}

/// The layout of type(value). Its place has the address of the value itself.
class TypeLayout final : public Layout {
public:
  TypeLayout() : Layout(kTypeInfo<TypeLayout>, "type") {}

  Operand identity(const Place& place) const override { return load_class(place); }
  void id_is(const Place& place, const Constant& type) const override { expect_type(place, type); }
  void equals(const Place& place, const Constant& type) const override { expect_type(place, type); }
};

class ValueLayout final : public Layout {
public:
  explicit ValueLayout(TypeInfo type) : Layout(type, "Value") {}

  Place step(const Place& place, const Source& source, const Place* key) const override {
    switch (source.access()) {
    case Access::Attr:
      return attribute(place, source);
    case Access::Item:
      return item(place, source, key);
    case Access::KeyAt:
      return item_of(items_of(place, Kind::Dict, &DictCell::keys), source, key);
    case Access::ValueAt:
      return item_of(items_of(place, Kind::Dict, &ListCell::items), source, key);
    case Access::TypeOf:
      require_set(place);
      return place.member(type_layout_, 0, source);
    case Access::Call:
      return referent(place, source);
    case Access::Size:
    case Access::Stride:
    case Access::StorageOffset:
      return layout_of<TensorView>().step(tensor(place), source, key);
    default:
      return Layout::step(place, source, key);
    }
  }

  Operand number(const Place& place, NumberType type) const override {
    const Place scalar = unbox(place, type == NumberType::Bool  ? Kind::Bool
                                      : type == NumberType::Int ? Kind::Int
                                                                : Kind::Float);
    return scalar.layout->number(scalar, type);
  }

  Place tensor(const Place& place) const override { return unbox(place, Kind::Tensor); }

  Operand identity(const Place& place) const override {
    require_kinds(place, Kind::Str, Kind::Object, kNoIdentity);
    return load_cell(place);
  }

  Operand argument(const Place& place, const std::type_info& wanted) const override {
    require_set(place);
    return Layout::argument(place, wanted);
  }

  void type_is(const Place& place, const Constant& type) const override {
    expect_type(place, type);
  }

  void id_is(const Place& place, const Constant& object) const override {
    const auto* expected = object.get_if<ValueIdentity>();
    if (!expected)
      place.refuse("a type that can be " + object.text());
    require_kinds(place, Kind::Str, Kind::Object, kNoIdentity);
    const Operand id = field(place, &Cell::id).load(Op::LoadI64);
    place.expect(id, place.out->constant(expected->id), kAnotherObject);
  }

  void is_none(const Place& place, bool none) const override {
    if (none)
      return expect_kind(place, Kind::None);
    require_set(place);
    require_not_none(place, kIsNone);
  }

  void is_alive(const Place& place) const override {
    require_not_none(referent(place, place.source), kDead);
  }

  void length_is(const Place& place, std::int64_t length) const override {
    require_kinds(place, Kind::Str, Kind::Dict, kNoLength);
    place.expect(load_size(place), place.out->constant(length), kLength);
  }

  void equals(const Place& place, const Constant& value) const override {
    if (value.get_if<Constant::Object>()) {
      expect_kind(place, Kind::Constant);
      const Operand held = place.out->emit(Op::Advance, load_cell(place),
                                           place.out->literal(offset_of(&ConstantCell::value)));
      // The program owns its guards, and so this constant.
      return place.require(place.out->call(kSameConstant, held, place.out->constant(&value)),
                           kAnotherObject);
    }
    if (value.is_none())
      return expect_kind(place, Kind::None);
    if (const auto* list = value.get_if<Constant::List>())
      return items_of(place, Kind::List, &ListCell::items).expect_equal(*list);
    const Place scalar = unbox(place, Value::from_constant(value).kind());
    scalar.layout->equals(scalar, value);
  }

  void has_attr(const Place& place, const HasAttr& attribute) const override {
    const Source source = place.source.attr(attribute.name);
    const auto slot = known_slot(place, attribute.name, source);
    if (!slot)
      require_set(place);
    const Operand word = slot ? load_type(*slot) : call_find_attr(place, attribute.name);
    expect_presence(place, source, word, attribute.present, kNoAttribute);
  }

  void has_key(const Place& place, const HasKey& key) const override {
    expect_kind(place, Kind::Dict);
    // Using the item's own key shares the search with the item's guards. The exit keeps it alive.
    const Source source = place.source.item(key.key);
    expect_presence(place, source, call_find_item(place, source.key()), key.present, kNoItem);
  }

  void keys_are(const Place& place, const Constant::List& keys) const override {
    items_of(place, Kind::Dict, &DictCell::keys).expect_equal(keys, Access::KeyAt);
  }

private:
  static void require_not_none(const Place& value, const ir::Aspect& aspect) {
    ir::Builder& out = *value.out;
    value.require(out.emit(Op::Ne, load_type(value), out.literal(int(Kind::None))), aspect);
  }

  /// `word` is zero if the owner lacks `source`.
  static void expect_presence(const Place& owner, const Source& source, Operand word, bool present,
                              const ir::Aspect& missing) {
    const Place member = owner.member(*owner.layout, 0, source);
    if (present)
      member.require(word, missing);
    else
      member.expect(word, owner.out->literal(0), kPresent);
  }

  TypeLayout type_layout_;
};

} // namespace

const Layout& detail::value_layout(TypeInfo type) { return *new ValueLayout(type); }

} // namespace guardjit::native
