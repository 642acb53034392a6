// What the package needs to save an entry's guards and to load them. The guards' Python objects
// travel apart from them, in a list, since only Python code can find or make those again.

#include "torch_builder.h"

#include "call/disabled.h"

#include <guardjit/encoding.h>

#include <nanobind/stl/string.h>

#include <set>
#include <unordered_set>

namespace guardjit::python {
namespace {

// How a guard holds an object. Which object it is follows from its place in the list.
constexpr std::string_view kHeld = "o", kHeldAsName = "n", kByAddress = "a";

/// The source of the object whose identity the guard checks, if it checks one.
Source pinned_source(const Guard& guard) {
  return std::holds_alternative<IdIs>(guard.predicate())     ? guard.source()
         : std::holds_alternative<TypeIs>(guard.predicate()) ? guard.source().type()
                                                             : Source();
}

/// Returns the bytes, the objects that they refer to, the pinned objects with their sources, and
/// the roots that are bound to objects. An object that is pinned often has one source for each
/// root.
nb::tuple encode_guards(Builder& builder) {
  nb::list objects, pins, roots;
  std::set<std::pair<const void*, std::uint64_t>> seen;
  std::unordered_map<const void*, nb::handle> pinned;
  const std::span<const Guard> guards = builder.guards();
  for (const Guard& guard : guards) {
    const Source source = pinned_source(guard);
    PyObject* object = source ? builder.examples.find(source) : nullptr;
    if (object && seen.emplace(object, source.get_base().id()).second) {
      pinned.emplace(object, object);
      pins.append(nb::make_tuple(nb::handle(object), source));
    }
  }
  const auto list_object = [&](const Constant& constant) {
    if (const auto* held = constant.get_if<Object>()) {
      objects.append(nb::handle(Object::in(constant)));
      return std::string(held->is_name() ? kHeldAsName : kHeld);
    }
    const auto found = pinned.find(constant.get_if<HostObject>()->address());
    if (found == pinned.end())
      throw Error("its object is not the one in the frame");
    objects.append(found->second);
    return std::string(kByAddress);
  };
  const nb::bytes bytes = bytes_of(encode(guards, list_object).value());
  for (const auto& [name, object] : builder.examples.bound())
    roots.append(nb::make_tuple(name, nb::handle(object.get())));
  return nb::make_tuple(bytes, objects, pins, roots);
}

/// `watch` is called with each object of which the guards keep only the address.
void decode_guards(Builder& builder, const nb::bytes& bytes, const nb::list& objects,
                   const nb::callable& watch) {
  std::size_t next = 0;
  const auto take_object = [&](std::string_view how) {
    const nb::object object = objects[next++];
    if (how != kByAddress)
      return how == kHeldAsName ? key_constant(object, true) : Object::make(object.ptr());
    watch(object);
    return Builder::identity(ir::to_word(object.ptr()), object.ptr());
  };
  for (Guard& guard : decode(view_of(bytes), take_object).value())
    builder.add(std::move(guard));
}

/// Each step to an object that the guards take, in the order of first use.
std::vector<Source> all_steps(std::span<const Guard> guards) {
  std::vector<Source> steps;
  std::unordered_set<Source> seen;
  const auto add = [&](const auto& self, const Source& source) -> void {
    if (!source || !seen.insert(source).second)
      return;
    self(self, source.base());
    self(self, source.key_source());
    if (source.base() && !is_tensor_number(source))
      steps.push_back(source);
  };
  for (const Guard& guard : guards)
    for (const Source& source : guard.sources())
      add(add, source);
  return steps;
}

/// How a step is taken in this frame. A guard also fails where its step cannot be taken in the way
/// that it was lowered for, as when a property comes to hide an attribute. So a loaded guard is as
/// strict as the saved one only if the ways agree.
enum Way : char { kAbsent, kStored, kMethod, kComputed };
constexpr std::array kWayNames = {"absent", "stored", "a method", "computed"};

Way way_of(Examples& examples, const Source& source) {
  if (!examples.find(source))
    return kAbsent;
  const Examples::Example& example = examples[source];
  const bool runs = example.function && example.function->signature.effect == ir::Effect::Runs;
  return example.is_bound_method ? kMethod : runs ? kComputed : kStored;
}

nb::bytes ways_of(Builder& builder) {
  std::string ways;
  for (const Source& step : all_steps(builder.guards()))
    ways += char(way_of(builder.examples, step));
  return bytes_of(ways);
}

/// The first step that is not taken in the saved way, with that way and the present one. Or None.
nb::object other_way(Builder& builder, const nb::bytes& saved) {
  const std::vector<Source> steps = all_steps(builder.guards());
  if (steps.size() != saved.size())
    return nb::make_tuple("its guards", "on separate objects", "on one");
  for (std::size_t i = 0; i < steps.size(); ++i)
    if (const Way way = way_of(builder.examples, steps[i]); way != saved.c_str()[i])
      return nb::make_tuple(steps[i].name(), kWayNames.at(saved.c_str()[i]), kWayNames[way]);
  return nb::none();
}

} // namespace

void bind_saving(nb::module_& module) {
  module.def("encode_guards", encode_guards);
  module.def("decode_guards", decode_guards);
  module.def("ways_of", ways_of);
  module.def("other_way", other_way);
  // A trace does this for each such function that it meets.
  module.def("adopt_disabled_in", [](Builder& builder) {
    for (const Source& step : all_steps(builder.guards()))
      adopt_disabled(builder.examples[step].value.get());
  });
}

} // namespace guardjit::python
