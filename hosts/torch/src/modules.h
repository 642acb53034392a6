#pragma once

#include "python.h"

namespace guardjit::python {

/// Whether `function` is `nn.Module.__call__`.
bool is_module_call(PyObject* function);

/// Borrowed. With no `self`, `function` is any callable.
struct Callee {
  PyObject* function = nullptr;
  PyObject* self = nullptr;
};

/// The module's `forward`, if `nn.Module.__call__` would do nothing but call it.
Callee plain_forward(PyObject* module);

} // namespace guardjit::python
