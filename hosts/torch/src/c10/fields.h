#pragma once

#include "base/python.h"

#include <cstdint>
#include <string_view>

namespace guardjit::python {

/// Reads one fact of a tensor or of this thread from where our headers put it, so that
/// `_compat/layout.py` can compare it with PyTorch's own answer. Throws Error for an unknown name.
std::int64_t read_field(PyObject* tensor, std::string_view name);

} // namespace guardjit::python
