#include "ordered_dicts.h"

#include "dicts.h"

#include <guardjit/result.h>

#include <vector>

namespace guardjit::python {
namespace {

// CPython has these in no header. has_known_layout() tests them.
struct Link {
  PyObject* key;
  Py_hash_t hash;
  const Link *next, *previous;
};
struct OrderedDict {
  PyDictObject dict;
  const Link *first, *last;
  void* index[3];
  /// It grows whenever a link is added, removed or moved.
  std::size_t changes;
  PyObject *attributes, *weak_references;
};

bool has_known_layout() {
  if (PyODict_Type.tp_basicsize != sizeof(OrderedDict) ||
      PyODict_Type.tp_dictoffset != offsetof(OrderedDict, attributes))
    return false;
  const Ref trial = checked(PyODict_New());
  const auto* fields = as<OrderedDict>(trial.get());
  for (PyObject* key : {Py_False, Py_True})
    if (PyODict_SetItem(trial.get(), key, key) != 0)
      throw PythonError();
  const std::size_t before = fields->changes;
  checked(PyObject_CallMethod(trial.get(), "move_to_end", "O", Py_False));
  return fields->changes > before && fields->first->key == Py_True &&
         fields->first->next == fields->last && fields->last->key == Py_False;
}

bool has_order(Watcher* watcher, PyObject* object, PyObject* order) {
  const auto positions = tuple_items(order);
  if (!PyType_IsSubtype(type_of(watcher, object), &PyODict_Type) ||
      dict_size(watcher, object) != std::ssize(positions))
    return false;
  // dict_size() has the keys watched, and the dict's death. So only a move could go unseen.
  const auto* fields = as<OrderedDict>(object);
  mutable_field(watcher, object, fields->changes);

  static std::vector<PyObject*> keys;
  keys.resize(positions.size());
  Py_ssize_t cursor = 0;
  for (PyObject*& key : keys)
    PyDict_Next(object, &cursor, &key, nullptr);
  const Link* link = fields->first;
  for (PyObject* position : positions) {
    const auto index = std::size_t(PyUnstable_Long_CompactValue(as<PyLongObject>(position)));
    if (!link || index >= keys.size() || link->key != keys[index])
      return false;
    link = link->next;
  }
  return !link;
}

constexpr ir::HostFunction kHasOrder = reader<has_order>("has_order");

} // namespace

const ir::HostFunction& order_check() {
  static const bool is_known = has_known_layout();
  if (!is_known)
    throw Error("this version of CPython lays out an OrderedDict in an unknown way");
  return kHasOrder;
}

} // namespace guardjit::python
