#include "disabled.h"

#include "call/vectorcall.h"
#include "eval_hook.h"
#include "frames/running_frames.h"
#include "readers/known_function.h"
#include "surroundings.h"

namespace guardjit::python {
namespace {

PyObject* call_disabled(PyObject* function, PyObject* const* args, std::size_t count,
                        PyObject* names) noexcept {
  const Arguments call{{args, std::size_t(PyVectorcall_NARGS(count))}, names};
  const auto outcome = without_throwing(
      [&] { return is_disabled(function) ? try_disabled(function, call) : std::nullopt; });
  return outcome ? *outcome : call_as_python(function, args, count, names);
}

} // namespace

bool is_disabled(PyObject* object) {
  static constinit KnownFunction wrapper("torch._dynamo.eval_frame",
                                         "DisableContext.__call__.<locals>._fn");
  return wrapper.is(object);
}

std::optional<PyObject*> try_disabled(PyObject* function, const Arguments& call) {
  const EvalHook off(Py_None);
  // Under some stances and under export, the wrapper does more than turn Dynamo off.
  if (const Surroundings around = current_surroundings();
      around != Surroundings::Ordinary && around != Surroundings::Eager)
    return std::nullopt;
  static const Py_ssize_t index = cell_index(function, "fn");
  return call_eagerly(cell_contents(function, index), call);
}

PyObject* call_eagerly(PyObject* target, const Arguments& call) {
  check_stack();
  const Ref alive = Ref::share(target);
  const auto [positional, names] = call;
  return run_python(
      [&] { return PyObject_Vectorcall(target, positional.data(), positional.size(), names); });
}

void adopt_disabled(PyObject* function) {
  if (is_disabled(function))
    take_over_calls(function, call_disabled);
}

} // namespace guardjit::python
