#include "eval_hook.h"

#include "base/versions.h"

/// Runs a frame with whatever evaluator there was before Dynamo's.
extern "C" PyObject* dynamo_eval_frame_default(PyThreadState*, _PyInterpreterFrame*, int);

namespace guardjit::python {
namespace {

_PyFrameEvalFunction displaced = nullptr;

PyObject* evaluate_once(PyThreadState* thread, _PyInterpreterFrame* frame, int is_throwing) {
  _PyInterpreterState_SetEvalFrameFunc(thread->interp, std::exchange(displaced, nullptr));
  return dynamo_eval_frame_default(thread, frame, is_throwing);
}

} // namespace

PastEvaluator::PastEvaluator() {
  PyInterpreterState* interpreter = PyInterpreterState_Get();
  displaced = _PyInterpreterState_GetEvalFrameFunc(interpreter);
  _PyInterpreterState_SetEvalFrameFunc(interpreter, evaluate_once);
}

PastEvaluator::~PastEvaluator() {
  // The call failed before its frame could start.
  if (displaced)
    _PyInterpreterState_SetEvalFrameFunc(PyInterpreterState_Get(),
                                         std::exchange(displaced, nullptr));
}

} // namespace guardjit::python
