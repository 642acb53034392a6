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

/// Turns autocast off while it lasts, if asked to. A graph that was traced under it has its casts.
class AutocastOff {
public:
  explicit AutocastOff(bool is_wanted) {
    if (is_wanted)
      guard_.emplace(c10::autocast_dispatch_keyset);
  }

private:
  std::optional<c10::impl::ExcludeDispatchKeyGuard> guard_;
};

} // namespace guardjit::python
