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
  /// If either grad mode will do, this is the one that the guard expects.
  std::optional<bool> assumed_grad_mode;
  /// The guard accepted this state last, and need not be asked about it again.
  std::optional<GlobalState> accepted = {};

  /// Takes the argument of checks::kGlobalState.
  static GlobalStateCheck from(PyObject* argument);
};

/// Takes a GlobalStateCheck, and says whether its guard passes.
extern const ir::HostFunction kGlobalStateHolds;
extern const ir::HostFunction kGradIsOn;

/// Returns, as JSON, the settings that a checks::kGlobalState expects and those that hold now.
std::pair<std::string, std::string> global_states(PyObject* argument);

} // namespace guardjit::python
