#include "place.h"

#include <guardjit/native/predicates.h>

#include <boost/core/demangle.hpp>
#include <fmt/format.h>

#include <cstring>

namespace guardjit::native {
namespace {

/// While the object lives, nothing else of its type has its address.
bool is_object(const void* found, const detail::SharedIdentity* expected) {
  return found == expected->object && !expected->life.expired();
}
constexpr auto kIsObject = detail::unwatchable_function<is_object>("is_object");

} // namespace

void Place::refuse(std::string_view expected) const {
  throw Error(fmt::format("{}: expected {}, found {}", source.name(), expected, layout->name()));
}

Place dereference(Place place) {
  for (const Layout* last = nullptr; last != place.layout;) {
    last = place.layout;
    place = last->pointee(place);
  }
  return place;
}

std::string demangle(const std::type_info& type) { return boost::core::demangle(type.name()); }

std::int64_t detail::probe(TypeInfo type, const void* object, const void* pointer) {
  std::vector<const void*> words(type.size / sizeof(void*));
  std::memcpy(static_cast<void*>(words.data()), object, words.size() * sizeof(void*));
  if (std::ranges::count(words, pointer) != 1)
    throw Error("cannot find the layout of " + demangle(*type.id) + " in this standard library");
  return (std::ranges::find(words, pointer) - words.begin()) * std::int64_t(sizeof(void*));
}

Place Layout::step(const Place& place, const Source& source, const Place*) const {
  place.refuse("a type that has " + source.name());
}

Operand Layout::number(const Place& place, NumberType type) const {
  place.refuse(type == NumberType::Bool ? "bool" : type == NumberType::Int ? "int" : "float");
}

Place Layout::tensor(const Place& place) const { place.refuse("tensor"); }

Operand Layout::argument(const Place& place, const std::type_info& wanted) const {
  if (wanted != type())
    throw Error(fmt::format("{}: expected the C++ type {}, found {}", place.source.name(),
                            demangle(wanted), demangle(type())));
  return place.address();
}

void Layout::type_is(const Place& place, const Constant& type) const {
  const auto* text = type.get_if<std::string>();
  if (!text || *text != name())
    place.refuse(text ? *text : type.text());
  place.out->always_true();
}

void Layout::id_is(const Place& place, const Constant& object) const {
  const auto* identity = object.get_if<detail::SharedIdentity>();
  if (!identity)
    place.refuse("a type that can be " + object.text());
  const Operand found = argument(place, *identity->type);
  place.require(place.out->call(kIsObject, found, place.out->constant(identity)), kAnotherObject);
}

void Layout::is_none(const Place& place, bool none) const {
  if (none)
    place.refuse("a pointer or a Value");
  place.out->always_true();
}

void Layout::is_alive(const Place& place) const { place.refuse("weakref"); }

void Layout::length_is(const Place& place, std::int64_t) const {
  place.refuse("a type with a length");
}

void Layout::equals(const Place& place, const Constant& value) const {
  place.refuse("a type that can equal " + value.text());
}

void Layout::has_attr(const Place& place, const HasAttr&) const {
  place.refuse("a struct or a Value");
}

void Layout::has_key(const Place& place, const HasKey&) const { place.refuse("dict"); }

void Layout::keys_are(const Place& place, const Constant::List&) const { place.refuse("dict"); }

} // namespace guardjit::native
