#pragma once

#include <torch/headeronly/version.h>

// What differs between the supported releases of PyTorch, as C++ sees them. `_compat/versions.py`
// has the rest.

namespace guardjit::python {

/// From 2.14 on, LocalState shows Dynamo's flag for dispatch modes, each thread has its own flag
/// for FX tracing, and a thread can turn compiling off.
inline constexpr bool kSinceTorch214 = TORCH_VERSION_MINOR >= 14;
/// From 2.16 on, each thread has its own flag for exporting.
inline constexpr bool kSinceTorch216 = TORCH_VERSION_MINOR >= 16;

} // namespace guardjit::python
