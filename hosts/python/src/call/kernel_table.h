#pragma once

#include "lowering/entry.h"

// The base class of `guardjit.CodeCache`, which does all of a call that hits. It is made with a
// function that has the cache's parameters. On a miss it passes the call's variables to its own
// method `_miss`, and runs the kernel that this returns.

namespace guardjit::python {

PyTypeObject* kernel_table_type();

/// Of the entries that pass, the oldest wins.
void add_kernel(PyObject* table, std::shared_ptr<Entry> entry, Ref kernel);
void remove_kernel(PyObject* table, const Entry* entry);
/// Builds the choice between the entries now, if they have changed.
bool is_choice_native(PyObject* table);

} // namespace guardjit::python
