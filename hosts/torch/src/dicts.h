#pragma once

#include "reader.h"

// Dicts and instance dicts, read through CPython's own layout. Overrides in subclasses are ignored,
// as Dynamo's guards ignore them.

namespace guardjit::python {

/// `dict.__getitem__(base, key)`
Step dict_item;
/// The key and the value at a position in insertion order.
Step dict_key_at, dict_value_at;
/// The dict behind `base.__dict__`, made if need be.
Step instance_dict;
/// `base.__dict__[key]` for a str key. Absent if there is no dict.
Step instance_item;

/// -1 if it is no dict.
Py_ssize_t dict_size(Watcher* watcher, PyObject* dict);

extern const ir::HostFunction kDictItem, kDictLacks, kDictKeyAt, kDictValueAt, kInstanceDict,
    kDictSize;

} // namespace guardjit::python
