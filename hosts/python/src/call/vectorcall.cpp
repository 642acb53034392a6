#include "vectorcall.h"

#include "frames/running_frames.h"

namespace guardjit::python {
namespace {

/// How any other Python function is called.
vectorcallfunc stock_call = nullptr;

} // namespace

PyObject* call_as_python(PyObject* function, PyObject* const* args, std::size_t count,
                         PyObject* names) {
  return without_throwing([&] {
    // Without us, a call from Python to Python would take none of the C stack.
    check_stack();
    return run_python([&] { return stock_call(function, args, count, names); });
  });
}

void take_over_calls(PyObject* function, vectorcallfunc call) {
  // CPython does not export it, but gives it to every new function.
  if (!stock_call) {
    const Ref fresh =
        checked(PyFunction_New(PyFunction_GET_CODE(function), PyFunction_GET_GLOBALS(function)));
    stock_call = as<PyFunctionObject>(fresh.get())->vectorcall;
  }
  PyFunction_SetVectorcall(as<PyFunctionObject>(function), call);
}

} // namespace guardjit::python
