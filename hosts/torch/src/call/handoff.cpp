#include "handoff.h"

#include "eval_hook.h"
#include "frames/running_frames.h"

namespace guardjit::python {
namespace {

struct Handoff {
  std::shared_ptr<Route> route;
  GraphInputs inputs;
  Ref locals;
  const PyThreadState* thread;
  const _PyInterpreterFrame* caller;

  bool is_for(const _PyInterpreterFrame* frame) const {
    return code_of(*frame) == route->code.get() && thread == PyThreadState_Get() &&
           caller == caller_of(frame);
  }
};

/// One slot serves all threads, as the GIL seldom changes hands before a handoff is taken. It is
/// never destroyed, because the interpreter is gone when static objects are.
auto& pending = *new std::optional<Handoff>;

/// Freeing a handoff may run Python code, so it must have left `pending` by then.
std::optional<Handoff> withdraw() {
  std::optional<Handoff> handoff = std::move(pending);
  pending.reset();
  return handoff;
}

} // namespace

void hand_off(std::shared_ptr<Route> route, GraphInputs inputs, PyObject* locals) {
  const auto lost = withdraw();
  pending.emplace(std::move(route), std::move(inputs), Ref::share(locals), PyThreadState_Get(),
                  running_frame());
}

void cancel_handoff() {
  if (pending)
    withdraw();
}

PyObject* take_handoff() {
  const _PyInterpreterFrame* frame = running_frame();
  std::optional<Handoff> handoff =
      pending && frame && pending->is_for(frame) ? withdraw() : std::nullopt;
  check_stack();
  if (!handoff)
    Py_RETURN_NONE;
  // Dynamo is done with this dict, but keeps it to the end of the frame. It holds what was in the
  // closure's cells, which must die when the program replaces it.
  PyDict_Clear(handoff->locals.get());
  if (!handoff->route->graph)
    Py_RETURN_NONE;
  const EvalHook off(Py_None);
  Ref outputs = handoff->inputs.pass_to_graph(*handoff->route);
  // A backend may answer None for a graph without outputs, and the code would run it again.
  return outputs.get() == Py_None ? PyTuple_New(0) : outputs.release();
}

} // namespace guardjit::python
