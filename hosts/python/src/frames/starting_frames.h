#pragma once

#include "base/versions.h"

// A frame evaluator such as Dynamo's gets a frame that lies on its thread's data stack, but is not
// yet linked to its caller and has run nothing. No API shows such a frame, so we look for it there.
// Calls that enter natively do not need this. But first calls, compiles and the callees after a
// graph break still go through the evaluator, which gives no sign while it is using a cache.

namespace guardjit::python {

/// Returns the frame that this thread is about to run, or null if that is no frame of `code`.
/// Guards need its function, which the evaluator does not show them.
const _PyInterpreterFrame* starting_frame(const PyCodeObject* code);

/// Moves whatever tools keep on `code`, such as an evaluator's cache, to the fresh copy `owner`.
/// Both stay alive while any thread has a frame of `code` that is starting.
void move_cache(PyCodeObject* code, PyCodeObject* owner);
/// Frees the moved caches that no thread can still be using. Python code may run.
void free_moved_caches();

} // namespace guardjit::python
