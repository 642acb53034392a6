#include "interruptions.h"

#include "versions.h"

#include <algorithm>
#include <csignal>
#include <ranges>

namespace guardjit::python {
namespace {

bool is_registered_handler(PyObject* code) {
  static PyObject* const getsignal = import_object("_signal", "getsignal");
  for (int number = 1; number < NSIG; ++number) {
    const Ref handler = Ref::steal(PyObject_CallFunction(getsignal, "i", number));
    PyErr_Clear();
    PyObject* function = handler.get();
    if (function && PyMethod_Check(function))
      function = PyMethod_GET_FUNCTION(function);
    if (function && PyFunction_Check(function) && PyFunction_GET_CODE(function) == code)
      return true;
  }
  return false;
}

/// Whether an argument is `wanted`, also as part of `*args` or in a cell.
bool carries(PyObject* argument, PyObject* wanted) {
  if (argument && PyCell_Check(argument))
    argument = PyCell_GET(argument);
  if (!argument || !PyTuple_CheckExact(argument))
    return argument == wanted;
  return std::ranges::count(tuple_items(argument), wanted);
}

/// Python passes a signal handler the frame that it interrupts, and passes that to no ordinary
/// callee. This works even if the handler has unregistered itself. A handler that has deleted its
/// arguments is looked up among the registered ones.
bool is_signal_handler(PyFrameObject* frame) {
  const Ref code = Ref::steal(as_object(PyFrame_GetCode(frame)));
  const Ref below = Ref::steal(as_object(PyFrame_GetBack(frame)));
  const auto arguments = live_slots(*frame->f_frame) |
                         std::views::take(parameter_count(code.get())) |
                         std::views::transform(object_in);
  if (below && std::ranges::any_of(arguments, [&](auto* it) { return carries(it, below.get()); }))
    return true;
  return std::ranges::count(arguments, nullptr) && is_registered_handler(code.get());
}

int raise_again(void* error) {
  PyErr_SetRaisedException(static_cast<PyObject*>(error));
  return -1;
}

} // namespace

bool is_interruption(PyObject* error) {
  if (!PyErr_GivenExceptionMatches(error, PyExc_Exception))
    return true;
  const Ref traceback = Ref::steal(PyException_GetTraceback(error));
  for (auto* at = as<PyTracebackObject>(traceback.get()); at; at = at->tb_next)
    if (is_signal_handler(at->tb_frame))
      return true;
  return false;
}

void clear_error() {
  if (!PyErr_Occurred())
    return;
  Ref error = Ref::steal(PyErr_GetRaisedException());
  if (_PyOS_IsMainThread() && is_interruption(error.get()) &&
      Py_AddPendingCall(raise_again, error.get()) == 0)
    error.release();
}

} // namespace guardjit::python
