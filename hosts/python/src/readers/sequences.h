#pragma once

#include "reader.h"

namespace guardjit::python {

/// The item that a list or a tuple stores at a position, whatever a subclass overrides.
Step stored_item;
/// `base[key]`, for plain lists, tuples, deques and dicts, and for a proxy of a plain dict.
Step plain_item;
/// `base()`, for a weak reference: the referent or None.
Step referent;

/// `len(object)` of a list, tuple, deque or set; -1 for anything else, or where `__len__` would
/// run.
Py_ssize_t plain_length(Watcher* watcher, PyObject* object);

extern const ir::HostFunction kStoredItem, kPlainItem, kReferent, kPlainLength;
/// How many members a set stores, whatever a subclass overrides. It is -1 for anything else.
extern const ir::HostFunction kSetSize;

} // namespace guardjit::python
