#pragma once

#include "base/python.h"

#include <cstdint>

namespace guardjit::python {

/// The instances of a class share one table of keys, and each has only an array of values. CPython
/// only ever appends to that table. So what one lookup finds out holds for every dict that has it.
///
/// This keeps the table alive, so that no other can take its address. It holds only strings.
class SharedKeys {
public:
  SharedKeys() = default;
  /// The table of a class, as it is now. It is null if the class has none.
  explicit SharedKeys(PyTypeObject* type);
  SharedKeys(SharedKeys&& other) noexcept { *this = std::move(other); }
  SharedKeys& operator=(SharedKeys&& other) noexcept {
    std::swap(table, other.table);
    std::swap(count, other.count);
    return *this;
  }
  ~SharedKeys() {
    if (table)
      release();
  }

  static PyDictKeysObject* table_of(PyTypeObject* type) {
    const bool has_table = PyType_HasFeature(type, Py_TPFLAGS_HEAPTYPE) &&
                           PyType_HasFeature(type, Py_TPFLAGS_MANAGED_DICT);
    return has_table ? reinterpret_cast<PyHeapTypeObject*>(type)->ht_cached_keys : nullptr;
  }

  /// Returns the position of a name in the table, or -1.
  Py_ssize_t find(PyObject* name) const;
  /// Notes that the names of interest are not all missing from the table.
  void doubt_absence() { count = -1; }

  PyDictKeysObject* table = nullptr;
  /// While the table has this many keys, it lacks the names of interest.
  Py_ssize_t count = -1;

private:
  void release();
};

} // namespace guardjit::python
