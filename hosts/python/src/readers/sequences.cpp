#include "sequences.h"

#include "base/versions.h"
#include "dicts.h"
#include "shortcuts.h"

namespace guardjit::python {
namespace {

/// Returns the size of a list or a tuple, and -1 for anything else.
Py_ssize_t stored_size(Watcher* watcher, PyObject* object) {
  PyTypeObject* type = type_of(watcher, object);
  if (PyType_HasFeature(type, Py_TPFLAGS_TUPLE_SUBCLASS))
    return fixed_field(watcher, object, as<PyVarObject>(object)->ob_size);
  if (PyType_HasFeature(type, Py_TPFLAGS_LIST_SUBCLASS))
    return mutable_field(watcher, object, as<PyVarObject>(object)->ob_size);
  return -1;
}

bool is_deque(const PyTypeObject* type) {
  static PyObject* const deque = import_object("_collections", "deque");
  return type == as<PyTypeObject>(deque);
}

/// A deque's blocks are private to CPython, so no watch can cover its items.
PyObject* deque_item(Watcher* watcher, PyObject* deque, const Query* query) {
  if (watcher)
    watcher->give_up();
  const Ref item = Ref::steal(PySequence_GetItem(deque, query->position));
  if (!item)
    PyErr_Clear();
  return item.get();
}

Py_ssize_t set_size(Watcher* watcher, PyObject* object) {
  type_of(watcher, object);
  return PyAnySet_Check(object) ? mutable_field(watcher, object, as<PySetObject>(object)->used)
                                : -1;
}

/// Returns null if this version of CPython has more than one pointer in a proxy.
PyObject* behind_proxy(Watcher* watcher, PyObject* proxy) {
  struct MappingProxy {
    PyObject head;
    PyObject* mapping;
  };
  if (PyDictProxy_Type.tp_basicsize != sizeof(MappingProxy))
    return nullptr;
  return fixed_field(watcher, proxy, as<MappingProxy>(proxy)->mapping);
}

} // namespace

PyObject* stored_item(Watcher* watcher, PyObject* base, Query* query) {
  const Py_ssize_t size = stored_size(watcher, base);
  const Py_ssize_t index = query->position < 0 ? query->position + size : query->position;
  if (index < 0 || index >= size)
    return nullptr;
  if (PyTuple_Check(base))
    return fixed_field(watcher, base, PyTuple_GET_ITEM(base, index));
  PyObject** items = mutable_field(watcher, base, as<PyListObject>(base)->ob_item);
  return mutable_field(watcher, static_cast<void*>(items), items[index]);
}

PyObject* plain_item(Watcher* watcher, PyObject* base, Query* query) {
  PyTypeObject* type = type_of(watcher, base);
  if (type == &PyDict_Type || type == &PyODict_Type)
    return dict_item(watcher, base, query);
  if (type == &PyDictProxy_Type) {
    PyObject* mapping = behind_proxy(watcher, base);
    return mapping && type_of(watcher, mapping) == &PyDict_Type ? dict_item(watcher, mapping, query)
                                                                : kUnknown;
  }
  if (!PyLong_CheckExact(query->key))
    return kUnknown;
  if (type == &PyTuple_Type || type == &PyList_Type)
    return stored_item(watcher, base, query);
  return is_deque(type) ? deque_item(watcher, base, query) : kUnknown;
}

PyObject* referent(Watcher* watcher, PyObject* base, Query*) {
  if (!PyType_IsSubtype(type_of(watcher, base), &_PyWeakref_RefType))
    return nullptr;
  PyObject* object = mutable_field(watcher, base, as<PyWeakReference>(base)->wr_object);
  return Py_REFCNT(object) > 0 ? object : Py_None;
}

Py_ssize_t plain_length(Watcher* watcher, PyObject* object) {
  PyTypeObject* type = type_of(watcher, object);
  if (type != &PyTuple_Type && type != &PyList_Type && is_deque(type))
    return mutable_field(watcher, object, as<PyVarObject>(object)->ob_size);
  const bool is_set = PyAnySet_Check(object);
  const Py_ssize_t size = is_set ? set_size(watcher, object) : stored_size(watcher, object);
  if (size < 0 || type == &PyTuple_Type || type == &PyList_Type)
    return size;
  const PyTypeObject& builtin = is_set                  ? PySet_Type
                                : PyTuple_Check(object) ? PyTuple_Type
                                                        : PyList_Type;
  const PySequenceMethods* methods = mutable_field(watcher, type, type->tp_as_sequence);
  const lenfunc length = mutable_field(watcher, methods, methods->sq_length);
  return length == builtin.tp_as_sequence->sq_length ? size : -1;
}

constexpr ir::HostFunction kStoredItem = reader<stored_item>("stored_item", shortcuts::stored_item);
constexpr ir::HostFunction kPlainItem = reader<known<plain_item>>("plain_item");
constexpr ir::HostFunction kReferent = reader<referent>("referent");
constexpr ir::HostFunction kPlainLength = reader<plain_length>("plain_length");
constexpr ir::HostFunction kSetSize = reader<set_size>("set_size");

} // namespace guardjit::python
