#pragma once

#include "frames/call_frame.h"

#include <optional>

namespace guardjit::python {

/// Whether it is a function that `torch.compiler.disable` returned.
bool is_disabled(PyObject* object);

/// Takes over the calls of such a function. Does nothing to anything else.
void adopt_disabled(PyObject* function);

/// Calls such a function natively. Returns nothing if its own bytecode must make the call.
std::optional<PyObject*> try_disabled(PyObject* function, const Arguments& call);

/// Calls the target of a wrapper. The Dynamo callback must be off.
PyObject* call_eagerly(PyObject* target, const Arguments& call);

} // namespace guardjit::python
