#pragma once

#include "objects.h"
#include "shared_keys.h"
#include "watcher.h"

#include <guardjit/ir/code.h>

// A reader answers a question about an object without running Python code, so the check can follow
// borrowed references. Given a Watcher, it also says what the answer rests on.

namespace guardjit::python {

/// What a reader returns in place of an object when only running code would tell. Null is "absent".
inline PyObject* const kUnknown = reinterpret_cast<PyObject*>(1);

inline bool is_object(PyObject* answer) { return answer && answer != kUnknown; }

/// The key that a reader looks up, with what earlier lookups found out about where it lies.
struct Query {
  explicit Query(PyObject* key);
  /// For a key that is mostly looked up in the instances of `owner`.
  Query(PyObject* key, PyTypeObject* owner);
  /// For a step that takes only a position.
  static Query at(Py_ssize_t position) { return {position, Py_None}; }

  PyObject* key;
  /// The key's hash, or -1 if hashing it would run Python code.
  Py_hash_t hash;
  /// The key as an index, if it is an int.
  Py_ssize_t position = 0;
  /// Where among a dict's entries the key was last found. The next lookup tries there first.
  std::size_t hint = 0;
  /// The version tag of the class that the key was last looked up in, and the attribute that was
  /// found there. No class has the tag 0.
  unsigned type_version = 0;
  PyObject* offered = nullptr;

  /// The owner's keys, and the position of this one among them, or -1.
  SharedKeys shared;
  Py_ssize_t shared_index = -1;
  /// The version tag of a *plain* class: one that has these keys, and leaves the attribute to the
  /// dict of each instance.
  std::int64_t plain_version = -1;
  /// The version of the last dict that kStillLacks found without the key.
  std::uint64_t lacking_version = ~std::uint64_t(0);

private:
  Query(Py_ssize_t position, PyObject* key) : key(key), hash(-1), position(position) {}
};

/// Reads a field that may change. A watcher polls it.
template <class T>
T mutable_field(Watcher* watcher, const void* object, const T& field) {
  return watcher ? watcher->poll(object, field) : field;
}

/// Reads a field that never changes while its object lives. A watcher must still poll it unless the
/// object is anchored, because another object may take the address.
template <class T>
T fixed_field(Watcher* watcher, PyObject* object, const T& field) {
  if (!watcher)
    return field;
  if (!watcher->is_anchored(object))
    return watcher->poll(object, field);
  if constexpr (std::is_pointer_v<T>)
    watcher->anchor(field);
  return field;
}

inline PyTypeObject* type_of(Watcher* watcher, PyObject* object) {
  const bool needs_poll = watcher && !watcher->has_fixed_type(object);
  return needs_poll ? watcher->poll(object, object->ob_type) : Py_TYPE(object);
}

namespace detail {

template <auto read, class R, class... Args>
constexpr ir::HostFunction declare_reader(std::string_view name, R (*)(Watcher*, Args...)) {
  constexpr auto unwatched = [](Args... args)
                                 __attribute__((flatten)) { return read(nullptr, args...); };
  ir::HostFunction function = ir::host_function<unwatched>(name, ir::Effect::Reads);
  function.observe = [](ir::Watch& watch, ir::Word a, ir::Word b, ir::Word c) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      [[maybe_unused]] const ir::Word words[] = {a, b, c};
      return ir::to_word(read(static_cast<Watcher*>(&watch), ir::from_word<Args>(words[I])...));
    }(std::index_sequence_for<Args...>());
  };
  return function;
}

template <auto quick, class R, class... Args>
constexpr auto entry_of(R (*)(Args...)) {
  constexpr auto inlined = [](Args... args) __attribute__((flatten)) { return quick(args...); };
  return ir::host_function<inlined>("", ir::Effect::Reads).entry;
}

} // namespace detail

/// Declares `R read(Watcher*, ...)` to the check IR.
template <auto read>
constexpr ir::HostFunction reader(std::string_view name, ir::Shortcut* shortcut = nullptr) {
  ir::HostFunction function = detail::declare_reader<read>(name, read);
  function.shortcut = shortcut;
  return function;
}

/// The same, but checks call `quick(...)`, which must return what `read` would. It decides common
/// cases without so much as a stack frame, and leaves the others to in_general().
template <auto read, auto quick>
constexpr ir::HostFunction reader(std::string_view name, ir::Shortcut* shortcut = nullptr) {
  ir::HostFunction function = reader<read>(name, shortcut);
  function.entry = detail::entry_of<quick>(quick);
  return function;
}

template <auto read, class... Args>
[[gnu::noinline, gnu::flatten]] auto in_general(Args... args) {
  return read(nullptr, args...);
}

using Step = PyObject*(Watcher*, PyObject* base, Query*);

/// Adapts a step for the check IR, which has no kUnknown. If only running code would give the
/// answer, it returns null. The guard then fails, and the frame is compiled again.
template <Step* step>
PyObject* known(Watcher* watcher, PyObject* base, Query* query) {
  PyObject* answer = step(watcher, base, query);
  if (answer == kUnknown && watcher)
    watcher->give_up();
  return answer == kUnknown ? nullptr : answer;
}

/// Whether a step certainly finds nothing.
template <Step* step>
bool absent(Watcher* watcher, PyObject* base, Query* query) {
  PyObject* answer = step(watcher, base, query);
  if (answer == kUnknown && watcher)
    watcher->give_up();
  return !answer;
}

} // namespace guardjit::python
