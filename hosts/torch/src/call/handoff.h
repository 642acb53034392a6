#pragma once

#include "graph_inputs.h"

// In Dynamo's lookup, a check that passes has reached the graph's inputs, and the entry's code
// would fetch them again. So the check hands them off, and the code begins by taking them. A signal
// handler or another thread may get in between. The handoff is then lost, and the code fetches the
// inputs after all.

namespace guardjit::python {

/// Leaves `inputs`, which must be kept, for the next frame that the running one starts. That frame
/// must have the route's code. `locals` is the dict that Dynamo's lookup made for it.
void hand_off(std::shared_ptr<Route> route, GraphInputs inputs, PyObject* locals);
/// Frees a handoff that was not taken.
void cancel_handoff();
/// Runs the graph and returns its outputs. Returns None if the running frame has no handoff, or the
/// route has no graph. It also checks the C stack.
PyObject* take_handoff();

} // namespace guardjit::python
