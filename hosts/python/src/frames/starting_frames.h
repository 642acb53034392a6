#pragma once

#include "base/versions.h"

// A frame that Dynamo has intercepted lies on its thread's data stack, unlinked and not yet begun.

namespace guardjit::python {

/// The frame that this thread is about to run, whose function Dynamo's lookup does not show to
/// guards. Null if that is no frame of `code`.
const _PyInterpreterFrame* starting_frame(const PyCodeObject* code);

/// Gives `owner`, a fresh copy, what tools keep on `code`: Dynamo's cache above all. Both are held
/// while Dynamo may be looking up, compiling or replacing a frame of `code`, on any thread.
void move_cache(PyCodeObject* code, PyCodeObject* owner);
/// Lets go of those that are out of use. Python code may run.
void free_moved_caches();

} // namespace guardjit::python
