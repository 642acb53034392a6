#pragma once

#include "base/python.h"

namespace guardjit::python {

/// Takes over the calls of what `torch.compiler.disable` returned. Does nothing to anything else.
void adopt_disabled(PyObject* function);

} // namespace guardjit::python
