#pragma once

#include "reader.h"

namespace guardjit::python {

/// Whether the object is exactly an int that fits in 64 bits.
bool is_word(Watcher* watcher, PyObject* object);

extern const ir::HostFunction kIsWord;
/// Each is valid only below the check of its type.
extern const ir::HostFunction kIntValue, kFloatValue;

} // namespace guardjit::python
