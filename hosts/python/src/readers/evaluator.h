#pragma once

#include "reader.h"

#include <initializer_list>

namespace guardjit::python {

/// Calls a Python function by stepping through its bytecode with readers, so that its answer rests
/// on watched facts like any other. This is how a property or a `__getattr__` stays off the fast
/// path. Returns null if it raises AttributeError, and kUnknown if it does anything but read.
PyObject* evaluate(Watcher& watcher, PyObject* function,
                   std::initializer_list<PyObject*> arguments);

} // namespace guardjit::python
