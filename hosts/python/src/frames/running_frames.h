#pragma once

#include "base/versions.h"

// The interpreter's own frames on this thread. Asking for a frame object would allocate one.

namespace guardjit::python {

/// Passes over the stand-ins that mark each entry into the interpreter from C.
inline const _PyInterpreterFrame* python_frame(const _PyInterpreterFrame* frame) {
  while (frame && frame->owner >= kFirstStandInOwner)
    frame = frame->previous;
  return frame;
}

/// Null if no Python code is running.
inline const _PyInterpreterFrame* running_frame() {
  return python_frame(top_frame(*PyThreadState_Get()));
}

inline const _PyInterpreterFrame* caller_of(const _PyInterpreterFrame* frame) {
  return python_frame(frame->previous);
}

/// Raises RecursionError, as a PythonError, if the C stack is nearly full. CPython limits recursion
/// through C by a count, which assumes less stack than a compiled frame takes.
void check_stack();

} // namespace guardjit::python
