#pragma once

#include "c10/tensor.h"

#include <guardjit/result.h>

#include <torch/csrc/autograd/python_variable.h>

namespace guardjit::python {

/// Throws Error if a graph has given something else where its metadata promised a tensor.
inline const at::Tensor& tensor_in(PyObject* object) {
  if (!THPVariable_CheckExact(object) && !is_tensor(object))
    throw Error(std::string("expected a tensor from a graph, found ") + Py_TYPE(object)->tp_name);
  return THPVariable_Unpack(object);
}

} // namespace guardjit::python
