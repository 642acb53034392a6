#include "equality.h"

#include "framework.h"
#include "sequences.h"
#include "shortcuts.h"

#include <algorithm>
#include <cmath>
#include <cstring>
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
    return std::ranges::all_of(sequence_items(value), inner);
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

bool same_text(PyObject* a, PyObject* b) {
  // A str is always stored in the narrowest form that fits it.
  return PyUnicode_GET_LENGTH(a) == PyUnicode_GET_LENGTH(b) &&
         PyUnicode_KIND(a) == PyUnicode_KIND(b) &&
         std::memcmp(PyUnicode_DATA(a), PyUnicode_DATA(b),
                     PyUnicode_GET_LENGTH(a) * PyUnicode_KIND(a)) == 0;
}

bool same_atom(PyObject* a, PyObject* b) {
  if (PyUnicode_CheckExact(a))
    return same_text(a, b);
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

bool equals_at_once(PyObject* a, PyObject* b) {
  if (a == b)
    return true;
  if (PyUnicode_CheckExact(a) && PyUnicode_CheckExact(b))
    return same_text(a, b);
  const auto *x = as<PyLongObject>(a), *y = as<PyLongObject>(b);
  if (PyLong_CheckExact(a) && PyLong_CheckExact(b) && PyUnstable_Long_IsCompact(x) &&
      PyUnstable_Long_IsCompact(y))
    return PyUnstable_Long_CompactValue(x) == PyUnstable_Long_CompactValue(y);
  if (PyTuple_CheckExact(a) && PyTuple_CheckExact(b))
    return std::ranges::equal(tuple_items(a), tuple_items(b), equals_at_once);
  return in_general<equals>(a, b);
}

/// Whether a set has a member that equals() the one in `entry`. It probes the table as CPython
/// does.
bool has_member(std::span<const setentry> table, const setentry& entry) {
  constexpr std::size_t kLinearProbes = 9;
  const std::size_t mask = table.size() - 1;
  auto noise = std::size_t(entry.hash);
  for (std::size_t slot = noise & mask;; slot = (slot * 5 + 1 + (noise >>= 5)) & mask) {
    const std::size_t neighbours = slot + kLinearProbes <= mask ? kLinearProbes : 0;
    for (const setentry& other : table.subspan(slot, 1 + neighbours)) {
      if (!other.key)
        return false;
      if (other.hash == entry.hash && equals_at_once(entry.key, other.key))
        return true;
    }
  }
}

/// The sets must be of one size.
bool same_members(PyObject* value, PyObject* expected) {
  const auto ours = table_of(value), theirs = table_of(expected);
  // Equal sets mostly hold the same objects in the same slots. Whether a slot is empty is hard for
  // the processor to predict, so the slots that need a search are first gathered without a branch.
  std::array<std::uint16_t, 256> unmatched{};
  const std::size_t mask = theirs.size() - 1;
  for (std::size_t first = 0; first < ours.size(); first += unmatched.size()) {
    const auto block = ours.subspan(first, std::min(unmatched.size(), ours.size() - first));
    std::size_t count = 0;
    for (std::size_t i = 0; i < block.size(); ++i) {
      unmatched[count] = std::uint16_t(i);
      count += std::size_t(block[i].key != nullptr) &
               std::size_t(block[i].key != theirs[(first + i) & mask].key);
    }
    for (const std::uint16_t i : std::span(unmatched).first(count))
      if (is_member(block[i]) && !has_member(theirs, block[i]))
        return false;
  }
  return true;
}

/// No watch sees a set change, so this is called on every check.
PyObject* member_at(Watcher* watcher, PyObject* set, Query* query) {
  if (watcher)
    watcher->give_up();
  if (!is_set(Py_TYPE(set)) || query->position < 0)
    return nullptr;
  Py_ssize_t left = query->position;
  for (const setentry& entry : table_of(set))
    if (left -= Py_ssize_t(entry.key != nullptr) & Py_ssize_t(entry.hash != -1); left < 0)
      return entry.key;
  return nullptr;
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
    return is_plain(value) && std::ranges::all_of(sequence_items(value), has_plain_hash);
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
    if (!watcher)
      return std::ranges::equal(sequence_items(value), sequence_items(expected), equals_at_once);
    for (Query query = Query::at(0); query.position < Py_SIZE(expected); ++query.position)
      if (!equals(watcher, stored_item(watcher, value, &query),
                  sequence_items(expected)[query.position]))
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

constexpr ir::HostFunction kEquals = reader<equals, equals_at_once>("equals", shortcuts::equals);
constexpr ir::HostFunction kMemberAt = reader<member_at>("member_at");
constexpr ir::HostFunction kTextHash = reader<text_hash>("text_hash");

} // namespace guardjit::python
