#pragma once

#include "base/python.h"

#include <guardjit/ir/code.h>

#include <optional>

// Dynamo's GlobalStateGuard compares the grad mode, autocast and some other settings. It asks each
// of ten kinds of device about autocast, which takes a fifth of a small call.

namespace guardjit::python {

/// These are the settings that the guard reads while autocast is off. `_guards/translate.py`
/// refuses a guard that reads more.
struct GlobalState {
  bool has_grad, caches_casts, is_deterministic, only_warns;
  int torch_function, matmul_precision, fp16_reduction, bf16_reduction, threads, default_dtype;

  bool operator==(const GlobalState&) const = default;
};

struct GlobalStateCheck {
  /// The guard's bound `check`.
  Ref check;
  /// The guard accepted this state last, and need not be asked about it again.
  std::optional<GlobalState> accepted = {};
};

/// Takes a GlobalStateCheck, and says whether its guard passes.
extern const ir::HostFunction kGlobalStateHolds;

/// Returns, as JSON, the settings that a guard's bound `check` expects and those that hold now.
std::pair<std::string, std::string> global_states(PyObject* check);

} // namespace guardjit::python
