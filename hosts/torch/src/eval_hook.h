#pragma once

#include "python.h"

namespace guardjit::python {

/// Calls a C function of PyTorch's that takes one argument, without the cost of a Python call.
class Setter {
public:
  /// Of `torch._C._dynamo.eval_frame`.
  explicit Setter(const char* name)
      : function_(import_object("torch", std::string("_C._dynamo.eval_frame.") + name)),
        is_direct_(PyCFunction_Check(function_) && PyCFunction_GET_FLAGS(function_) == METH_O) {}

  /// Returns the value before. Any exception in flight is left alone.
  Ref operator()(PyObject* value) const {
    if (is_direct_)
      return Ref::steal(
          PyCFunction_GET_FUNCTION(function_)(PyCFunction_GET_SELF(function_), value));
    PyObject* raised = PyErr_GetRaisedException();
    Ref before = Ref::steal(PyObject_CallOneArg(function_, value));
    PyErr_SetRaisedException(raised);
    return before;
  }

private:
  PyObject* function_;
  bool is_direct_;
};

/// Sets this thread's Dynamo callback, which sees every Python frame, until it is destroyed.
class EvalHook {
public:
  explicit EvalHook(PyObject* callback)
      : before_(set()(callback)), changed_(before() != callback) {}
  EvalHook(const EvalHook&) = delete;
  ~EvalHook() {
    if (changed_)
      set()(before());
  }

  PyObject* before() const { return before_.get(); }

private:
  static const Setter& set() {
    static const Setter setter("set_eval_frame");
    return setter;
  }

  Ref before_;
  bool changed_;
};

} // namespace guardjit::python
