#pragma once

#include "base/python.h"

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
    // A setter that reads a number takes -1 for an error if an exception is set.
    PyObject* raised = PyErr_Occurred() ? PyErr_GetRaisedException() : nullptr;
    Ref before = Ref::steal(
        is_direct_ ? PyCFunction_GET_FUNCTION(function_)(PyCFunction_GET_SELF(function_), value)
                   : PyObject_CallOneArg(function_, value));
    if (raised)
      PyErr_SetRaisedException(raised);
    return before;
  }

private:
  PyObject* function_;
  bool is_direct_;
};

/// Gives one of Dynamo's settings a value until it is destroyed.
class ScopedSetting {
public:
  ScopedSetting(const Setter& set, PyObject* value)
      : set_(set), before_(set(value)), changed_(before() != value) {}
  ScopedSetting(const ScopedSetting&) = delete;
  ~ScopedSetting() {
    if (changed_)
      set_(before());
  }

  PyObject* before() const { return before_.get(); }

private:
  const Setter& set_;
  Ref before_;
  bool changed_;
};

/// Sets this thread's Dynamo callback, which sees every Python frame.
class EvalHook : public ScopedSetting {
public:
  explicit EvalHook(PyObject* callback) : ScopedSetting(setter(), callback) {}

private:
  static const Setter& setter() {
    static const Setter set("set_eval_frame");
    return set;
  }
};

/// Has the very next frame run without Dynamo's evaluator, which would only skip it, and would cost
/// time and much of the C stack. The frames that it starts are evaluated as usual.
class PastEvaluator {
public:
  PastEvaluator();
  PastEvaluator(const PastEvaluator&) = delete;
  ~PastEvaluator();
};

} // namespace guardjit::python
