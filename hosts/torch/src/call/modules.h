#pragma once

#include "base/python.h"

namespace guardjit::python {

/// Whether `function` is `nn.Module.__call__` or `_call_impl`, as PyTorch defines them.
bool is_module_call(PyObject* function);

/// Borrowed. With no `self`, `function` is any callable.
struct Callee {
  PyObject* function = nullptr;
  PyObject* self = nullptr;
};

/// The module's `forward`, if `function` is one of those two and would do nothing but call it.
Callee plain_forward(PyObject* function, PyObject* module);

} // namespace guardjit::python
