#pragma once

#include "base/python.h"

// A Python function can be given a C entry point of our own. It stays the same object to its
// callers, and its bytecode stays at hand for the calls that we do not serve.

namespace guardjit::python {

/// The arguments of a vectorcall. The values of the keywords lie right after the positional ones.
struct Arguments {
  std::span<PyObject* const> positional;
  PyObject* keyword_names;
};

/// From now on, every call of `function` goes to `call`.
void take_over_calls(PyObject* function, vectorcallfunc call);

inline bool is_called_by(PyObject* function, vectorcallfunc call) {
  return as<PyFunctionObject>(function)->vectorcall == call;
}

/// Runs the bytecode of a function whose calls have been taken over.
PyObject* call_as_python(PyObject* function, PyObject* const* args, std::size_t count,
                         PyObject* names);

} // namespace guardjit::python
