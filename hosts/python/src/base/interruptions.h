#pragma once

#include "python.h"

// An interruption is an exception that says nothing about the code in which it appears: it comes
// from a signal handler, or is no `Exception` at all. The program must get it, whatever we ran.

namespace guardjit::python {

bool is_interruption(PyObject* error);

/// Drops the exception that is set, if any. An interruption is raised again as soon as the main
/// thread runs Python code, since neither generated code nor Dynamo's lookup can pass one on.
void clear_error();

} // namespace guardjit::python
