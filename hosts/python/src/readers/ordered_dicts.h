#pragma once

#include "reader.h"

// An OrderedDict is a dict with a linked list of its keys beside it. `move_to_end` changes only the
// list, so neither the readers of dicts nor the dict watcher notice it.

namespace guardjit::python {

/// Takes an object and a tuple of ints. Says whether the object is an OrderedDict that iterates in
/// that order, where each int is the position of a key in the underlying dict. Throws Error if this
/// version of CPython has an unknown layout.
const ir::HostFunction& order_check();

} // namespace guardjit::python
