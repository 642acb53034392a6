#pragma once

#include "base/python.h"

#include <guardjit/ir/code.h>

#include <optional>

// Dynamo's GlobalStateGuard compares the grad mode, autocast and some other settings. It asks each
// of ten kinds of device about autocast, which takes a fifth of a small call.

namespace guardjit::python {

/// What that guard reads while autocast is off. _translate.py refuses a guard that has more.
struct GlobalState {
  bool has_grad, caches_casts, is_deterministic, only_warns;
  int torch_function, matmul_precision, fp16_reduction, bf16_reduction, threads, default_dtype;

  bool operator==(const GlobalState&) const = default;
};

struct GlobalStateCheck {
  /// The guard's bound `check`.
  Ref check;
  /// The last state that it accepted, which need not be put to it again.
  std::optional<GlobalState> accepted = {};
};

/// Of a GlobalStateCheck.
extern const ir::HostFunction kGlobalStateHolds;

/// For explanations, as JSON: what a guard's bound `check` expects, and what holds now.
std::pair<std::string, std::string> global_states(PyObject* check);

} // namespace guardjit::python
