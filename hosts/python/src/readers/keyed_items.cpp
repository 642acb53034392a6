#include "keyed_items.h"

#include "dicts.h"
#include "numbers.h"
#include "sequences.h"

#include <algorithm>

namespace guardjit::python {
namespace {

constexpr int kMaxKeyDepth = 8;

bool is_key(PyObject* key, int depth = 0) {
  if (!PyTuple_CheckExact(key))
    return PyUnicode_CheckExact(key) || PyLong_CheckExact(key);
  return depth < kMaxKeyDepth &&
         std::ranges::all_of(
             tuple_items(key), [&](PyObject* part) { return is_key(part, depth + 1); });
}

PyObject* look_up(Watcher* watcher, PyObject* base, PyObject* key) {
  const bool is_sequence = !PyDict_Check(base);
  if (is_sequence ? !is_word(nullptr, key) : !is_key(key))
    return kUnknown;
  // Once it is kept, no other key can take its address.
  if (watcher)
    watcher->keep(key);
  Query query(key);
  return is_sequence ? plain_item(watcher, base, &query) : dict_item(watcher, base, &query);
}

PyObject* keyed_item(Watcher* watcher, PyObject* base, PyObject* key) {
  PyObject* item = look_up(watcher, base, key);
  if (item == kUnknown && watcher)
    watcher->give_up();
  return item == kUnknown ? nullptr : item;
}

bool lacks_keyed(Watcher* watcher, PyObject* base, PyObject* key) {
  PyObject* item = PyDict_Check(base) ? look_up(watcher, base, key) : kUnknown;
  if (item == kUnknown && watcher)
    watcher->give_up();
  return !item;
}

/// Most keys are small indices, which need no hash.
PyObject* item_at_small_index(PyObject* base, PyObject* key) {
  if ((PyList_CheckExact(base) || PyTuple_CheckExact(base)) && PyLong_CheckExact(key) &&
      PyUnstable_Long_IsCompact(as<PyLongObject>(key))) {
    const Py_ssize_t index = PyUnstable_Long_CompactValue(as<PyLongObject>(key));
    if (std::size_t(index) < std::size_t(Py_SIZE(base)))
      return PySequence_Fast_ITEMS(base)[index];
  }
  return in_general<keyed_item>(base, key);
}

} // namespace

constexpr ir::HostFunction kKeyedItem = reader<keyed_item, item_at_small_index>("keyed_item");
constexpr ir::HostFunction kLacksKeyed = reader<lacks_keyed>("lacks_keyed");

} // namespace guardjit::python
