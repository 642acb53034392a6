#pragma once

#include "arrays/layout.h"

namespace guardjit::python {

/// How a CodeCache reads a tensor.
const ArrayLayout& tensor_array_layout();

} // namespace guardjit::python
