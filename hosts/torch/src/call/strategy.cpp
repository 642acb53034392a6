#include "strategy.h"

#include <guardjit/result.h>

#include <torch/csrc/dynamo/cache_entry.h>
#include <torch/csrc/dynamo/extra_state.h>
#include <torch/headeronly/version.h>

namespace guardjit::python {
namespace {

const ExtraState* state_in(PyObject* code, Py_ssize_t slot) {
  void* state = nullptr;
  PyUnstable_Code_GetExtra(code, slot, &state);
  return static_cast<const ExtraState*>(state);
}

/// Dynamo does not say which of a code object's extra slots is its own. So we have it skip a new
/// code object, and see which slot that fills.
Py_ssize_t find_slot() {
  constexpr Py_ssize_t kSlots = 255;
  static PyObject* const skip_code = import_object("torch._dynamo.eval_frame", "skip_code");
  const Ref code = checked(as_object(PyCode_NewEmpty("", "", 0)));
  checked(call_object(skip_code, std::array{code.get()}));
  for (Py_ssize_t slot = 0; slot < kSlots; ++slot)
    if (const ExtraState* state = state_in(code.get(), slot))
      if (state->strategy.cur_action == SKIP && state->strategy.recursive_action == DEFAULT)
        return slot;
  throw Error("cannot find where Dynamo keeps its state on code objects");
}

Strategy judge(FrameExecStrategy strategy) {
  return strategy.cur_action == SKIP            ? Strategy::Other
         : strategy.recursive_action != DEFAULT ? Strategy::LookUpButRestrictCallees
                                                : Strategy::LookUp;
}

} // namespace

Strategy strategy_of(PyObject* code, [[maybe_unused]] std::int64_t isolation_id) {
  // This is no static initializer, as Python code may let in a thread that would wait for it.
  static Py_ssize_t slot = -1;
  if (slot < 0)
    slot = find_slot();
  const ExtraState* state = state_in(code, slot);
  if (!state || !state->precompile_entries.empty())
    return Strategy::Other;
#if TORCH_VERSION_MINOR >= 13
  if (isolation_id >= 0)
    if (const auto own = state->region_strategy_map.find(isolation_id);
        own != state->region_strategy_map.end())
      return std::max(judge(own->second), judge(state->strategy));
#endif
  return judge(state->strategy);
}

} // namespace guardjit::python
