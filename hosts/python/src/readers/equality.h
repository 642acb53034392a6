#pragma once

#include "reader.h"

namespace guardjit::python {

/// Whether equals() knows all about `value`: numbers, text, objects that are equal only to
/// themselves, and tuples, lists, sets and slices of those.
bool is_plain(PyObject* value);
/// Whether hashing it runs no Python code.
bool has_plain_hash(PyObject* value);

/// Exact in type at any depth, and by bits for floats. Where `expected` is not plain, only that
/// very object is equal to it.
bool equals(Watcher* watcher, PyObject* value, PyObject* expected);

extern const ir::HostFunction kEquals;
/// The step to the member of a plain set or frozenset that iterating gives at a position.
extern const ir::HostFunction kMemberAt;
/// The hash of a str; -1 for anything else.
extern const ir::HostFunction kTextHash;

} // namespace guardjit::python
