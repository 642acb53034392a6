#pragma once

// What differs between the supported releases of PyTorch, as C++ sees them. `_compat/versions.py`
// has the rest.

namespace guardjit::python {

/// The 14 of PyTorch 2.14. Most of the extension is compiled once, for every release.
extern const int kTorchMinor;

/// From 2.12 on, the config lives in context variables, and a call with `fullgraph=True` counts its
/// frames.
inline bool since_torch_2_12() { return kTorchMinor >= 12; }
/// From 2.13 on, a compiled function can have a region of the cache to itself, its call restores
/// the thread's dispatch keys, and the dynamic sizes of a graph's outputs have a mark of their own.
inline bool since_torch_2_13() { return kTorchMinor >= 13; }
/// From 2.14 on, LocalState shows Dynamo's flag for dispatch modes, each thread has its own flag
/// for FX tracing, and a thread can turn compiling off.
inline bool since_torch_2_14() { return kTorchMinor >= 14; }
/// From 2.16 on, each thread has its own flag for exporting.
inline bool since_torch_2_16() { return kTorchMinor >= 16; }

} // namespace guardjit::python
