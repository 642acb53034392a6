#include "equality.h"

#include "framework.h"
#include "sequences.h"

#include <algorithm>
#include <cmath>
#include <span>

namespace guardjit::python {
namespace {

/// Deeper constants are compared by Python, which has a recursion limit.
constexpr int kMaxDepth = 64;

/// Whether objects of this type are immutable, refer to no others, and are compared by C code.
bool is_atom(const PyTypeObject* type) {
  return type == &PyLong_Type || type == &PyUnicode_Type || type == &PyFloat_Type ||
         type == &PyBytes_Type || type == &PyComplex_Type || type == &PyRange_Type ||
         type == framework->atom_type;
}

bool is_sequence(const PyTypeObject* type) {
  return type == &PyTuple_Type || type == &PyList_Type || type == framework->tuple_type;
}

bool is_set(const PyTypeObject* type) { return type == &PySet_Type || type == &PyFrozenSet_Type; }

std::span<PyObject*> items_of(PyObject* sequence) {
  return {PySequence_Fast_ITEMS(sequence), std::size_t(Py_SIZE(sequence))};
}

std::span<const setentry> table_of(PyObject* set) {
  return {as<PySetObject>(set)->table, std::size_t(as<PySetObject>(set)->mask) + 1};
}

bool is_member(const setentry& entry) { return entry.key && entry.hash != -1; }

std::array<PyObject*, 3> parts_of(PyObject* object) {
  const auto* slice = as<PySliceObject>(object);
  return {slice->start, slice->stop, slice->step};
}

bool is_plain_within(PyObject* value, int depth) {
  const PyTypeObject* type = Py_TYPE(value);
  const auto inner = [&](PyObject* item) { return depth > 0 && is_plain_within(item, depth - 1); };
  if (is_sequence(type))
    return std::ranges::all_of(items_of(value), inner);
  if (type == &PySlice_Type)
    return std::ranges::all_of(parts_of(value), inner);
  if (is_set(type))
    return std::ranges::all_of(table_of(value),
                               [&](const setentry& e) { return !is_member(e) || inner(e.key); });
  return is_atom(type) || value == Py_None || PyBool_Check(value) || !type->tp_richcompare ||
         type->tp_richcompare == PyBaseObject_Type.tp_richcompare;
}

/// Unlike `==`, this tells 0.0 from -0.0. A NaN equals nothing, as in Python.
bool same_float(double a, double b) { return a == b && std::signbit(a) == std::signbit(b); }

bool same_atom(PyObject* a, PyObject* b) {
  if (PyFloat_CheckExact(a))
    return same_float(PyFloat_AS_DOUBLE(a), PyFloat_AS_DOUBLE(b));
  if (PyComplex_CheckExact(a))
    return same_float(PyComplex_RealAsDouble(a), PyComplex_RealAsDouble(b)) &&
           same_float(PyComplex_ImagAsDouble(a), PyComplex_ImagAsDouble(b));
  // Empty ranges are all equal to Python, but their attributes differ.
  if (PyRange_Check(a))
    return std::ranges::all_of(std::array{"start", "stop", "step"}, [&](const char* name) {
      return same_atom(Ref::steal(PyObject_GetAttrString(a, name)).get(),
                       Ref::steal(PyObject_GetAttrString(b, name)).get());
    });
  return Ref::steal(Py_TYPE(a)->tp_richcompare(a, b, Py_EQ)).get() == Py_True;
}

bool same_members(PyObject* value, PyObject* expected) {
  // Equal sets lie in nearly the same order, so each search starts where the last one ended.
  const auto table = table_of(expected);
  std::size_t at = 0;
  return std::ranges::all_of(table_of(value), [&](const setentry& entry) {
    if (!is_member(entry))
      return true;
    for (std::size_t left = table.size(); left-- > 0; at = (at + 1) % table.size())
      if (table[at].key && table[at].hash == entry.hash &&
          equals(nullptr, entry.key, table[at].key))
        return true;
    return false;
  });
}

Py_hash_t text_hash(Watcher* watcher, PyObject* value) {
  if (type_of(watcher, value) != &PyUnicode_Type)
    return -1;
  if (watcher)
    watcher->keep(value);
  return PyObject_Hash(value);
}

} // namespace

bool is_plain(PyObject* value) { return is_plain_within(value, kMaxDepth); }

bool has_plain_hash(PyObject* value) {
  if (PyTuple_CheckExact(value))
    return is_plain(value) && std::ranges::all_of(items_of(value), has_plain_hash);
  return is_atom(Py_TYPE(value)) || value == Py_None || PyBool_Check(value) ||
         Py_TYPE(value)->tp_hash == PyBaseObject_Type.tp_hash;
}

bool equals(Watcher* watcher, PyObject* value, PyObject* expected) {
  if (value == expected)
    return true;
  const PyTypeObject* type = Py_TYPE(expected);
  if (Py_TYPE(value) != type) {
    type_of(watcher, value);
    return false;
  }
  if (is_atom(type)) {
    if (watcher)
      watcher->keep(value);
    return same_atom(value, expected);
  }
  if (is_sequence(type)) {
    if (plain_length(watcher, value) != Py_SIZE(expected))
      return false;
    Query query(Py_None);
    for (; query.position < Py_SIZE(expected); ++query.position)
      if (!equals(watcher, stored_item(watcher, value, &query), items_of(expected)[query.position]))
        return false;
    return true;
  }
  if (watcher && (type == &PySet_Type || !watcher->is_anchored(value)))
    watcher->give_up();
  if (is_set(type))
    return PySet_GET_SIZE(value) == PySet_GET_SIZE(expected) && same_members(value, expected);
  return type == &PySlice_Type &&
         std::ranges::equal(parts_of(value), parts_of(expected),
                            [&](PyObject* a, PyObject* b) { return equals(watcher, a, b); });
}

constexpr ir::HostFunction kEquals = reader<equals>("equals");
constexpr ir::HostFunction kTextHash = reader<text_hash>("text_hash");

} // namespace guardjit::python
