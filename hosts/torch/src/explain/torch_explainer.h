#pragma once

#include "explain/explainer.h"

namespace guardjit::python {

/// Explains the guards on tensors and on PyTorch's settings, and gives PyTorch's hints.
const Explainer& torch_explainer();

} // namespace guardjit::python
