#include "disabled.h"

#include "call/vectorcall.h"
#include "eval_hook.h"
#include "frames/running_frames.h"
#include "readers/known_function.h"
#include "surroundings.h"

#include <optional>

namespace guardjit::python {
namespace {

bool is_disabled(PyObject* object) {
  static constinit KnownFunction wrapper("torch._dynamo.eval_frame",
                                         "DisableContext.__call__.<locals>._fn");
  return wrapper.is(object);
}

PyObject* call_disabled(PyObject* function, PyObject* const* args, std::size_t count,
                        PyObject* names) noexcept {
  const auto outcome = without_throwing([&]() -> std::optional<PyObject*> {
    const EvalHook off(Py_None);
    // Under some stances and under export, the wrapper does more than turn Dynamo off.
    if (!is_disabled(function) || current_surroundings() != Surroundings::Ordinary)
      return std::nullopt;
    check_stack();
    static const Py_ssize_t index = cell_index(function, "fn");
    const Ref target = Ref::share(cell_contents(function, index));
    return run_python([&] { return PyObject_Vectorcall(target.get(), args, count, names); });
  });
  return outcome ? *outcome : call_as_python(function, args, count, names);
}

} // namespace

void adopt_disabled(PyObject* function) {
  if (is_disabled(function))
    take_over_calls(function, call_disabled);
}

} // namespace guardjit::python
