#pragma once

#include "objects.h"
#include "watcher.h"

#include <guardjit/ir/code.h>

// A reader answers a question about an object without running Python code, so the check can follow
// borrowed references. Given a Watcher, it also says what the answer rests on.

namespace guardjit::python {

/// What a reader returns in place of an object when only running code would tell. Null is "absent".
inline PyObject* const kUnknown = reinterpret_cast<PyObject*>(1);

inline bool is_object(PyObject* answer) { return answer && answer != kUnknown; }

/// The key of one step, with a guess at where a dict keeps it.
struct Query {
  explicit Query(PyObject* key);

  PyObject* key;
  /// -1 if hashing the key would run code.
  Py_hash_t hash;
  /// The key itself, if it is an int; else where it was last found.
  Py_ssize_t position = 0;
  std::size_t hint = 0;
  /// What the class with this version tag offers under the key. No class has the tag 0.
  unsigned type_version = 0;
  PyObject* offered = nullptr;
};

/// Reads a field that may change, of an object that is alive.
template <class T>
T mutable_field(Watcher* watcher, const void* object, const T& field) {
  return watcher ? watcher->poll(object, field) : field;
}

/// Reads a field that is fixed for the life of its object.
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

} // namespace detail

/// Declares `R read(Watcher*, ...)` to the check IR.
template <auto read>
constexpr ir::HostFunction reader(std::string_view name) {
  return detail::declare_reader<read>(name, read);
}

using Step = PyObject*(Watcher*, PyObject* base, Query*);

/// A step as the IR calls it: where it cannot tell, the guard fails and Dynamo compiles again.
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
