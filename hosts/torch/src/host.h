#pragma once

#include "examples.h"

#include <guardjit/host.h>

namespace guardjit::python {

/// The names of the HostChecks that this host knows, with what each takes as its argument.
namespace checks {
/// None. The source can be reached.
inline constexpr const char* kExists = "exists";
/// A callable, which gets the guard's sources.
inline constexpr const char* kCallback = "callback";
/// The same, run with `__torch_function__` as the caller left it.
inline constexpr const char* kAmbientCallback = "ambient_callback";
/// A GlobalStateGuard's bound `check`.
inline constexpr const char* kGlobalState = "global_state_unchanged";
/// A tuple of classes.
inline constexpr const char* kModes = "torch_function_modes_unchanged";
/// A list of two addresses.
inline constexpr const char* kHooks = "saved_tensor_hooks_unchanged";
/// None.
inline constexpr const char* kNoFunctorch = "no_functorch_transform";
/// A tuple of names, none of which is in the source's own dict.
inline constexpr const char* kLacksOwn = "lacks_own_attributes";
/// A list of how many of the guard's storages are written to, and what memory_overlaps() answers.
inline constexpr const char* kOverlap = "memory_overlap_unchanged";
/// A position. Stores the source's object there, or its number if it is a size or a stride.
inline constexpr const char* kOutput = "output";
} // namespace checks

/// Lowers guards on Python objects and tensors, for one frame.
///
/// TypeIs and IdIs take a host object with the address to compare. Keys and expected values are
/// Objects. TensorMatch has the device index as `device`, `requires_grad` as `flags`, and a list of
/// the class and the effective dispatch keys as `extra`.
class TorchHost final : public Host {
public:
  /// `python_tensors`: whether any guarded tensor has a Python dispatch key.
  TorchHost(Examples& examples, bool python_tensors)
      : examples_(examples), python_tensors_(python_tensors) {}

  void lower(const Guard& guard, const GuardsSet& all, ir::Builder& out) const override;
  ir::Operand lower_number(const Source& source, NumberType type, const GuardsSet& all,
                           ir::Builder& out) const override;

private:
  Examples& examples_;
  bool python_tensors_;
};

} // namespace guardjit::python
