#pragma once

#include "reader.h"

namespace guardjit::python {

/// The step `base.untyped_storage()`. Tensors share memory where this gives one object.
extern const ir::HostFunction kTensorStorage;

} // namespace guardjit::python
