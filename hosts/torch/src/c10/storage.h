#pragma once

#include "readers/reader.h"

namespace guardjit::python {

/// The step `base.untyped_storage()`. Tensors share a storage where this gives one object.
extern const ir::HostFunction kTensorStorage;

/// Whether one of the first `written` storages has bytes in common with another of the `count`.
/// Separate storages can, when one of them was made over memory from NumPy or DLPack.
bool memory_overlaps(PyObject** storages, std::size_t count, std::size_t written);
extern const ir::HostFunction kMemoryOverlaps;

} // namespace guardjit::python
