#include "shared_keys.h"

#include "base/versions.h"

namespace guardjit::python {

SharedKeys::SharedKeys(PyTypeObject* type) : table(table_of(type)) {
  if (table) {
    ++table->dk_refcnt;
    count = table->dk_nentries;
  }
}

Py_ssize_t SharedKeys::find(PyObject* name) const {
  const Py_hash_t hash = PyObject_Hash(name);
  for (Py_ssize_t i = 0; table && i < table->dk_nentries; ++i)
    if (PyObject* key = DK_UNICODE_ENTRIES(table)[i].me_key;
        as<PyASCIIObject>(key)->hash == hash && PyUnicode_Compare(key, name) == 0)
      return i;
  return -1;
}

void SharedKeys::release() {
  // CPython exports no function that frees a table, so the last reference dies with a dict.
  if (table->dk_refcnt > 1)
    --table->dk_refcnt;
  else if (const Ref heir = Ref::steal(PyDict_New()))
    as<PyDictObject>(heir.get())->ma_keys = table;
  else
    PyErr_Clear();
}

} // namespace guardjit::python
