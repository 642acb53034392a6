#pragma once

#include "lowering/lowering.h"

#include <guardjit/host.h>

namespace guardjit::python {

/// The names of the HostChecks that are PyTorch's own, with what each takes as its argument.
namespace checks {
/// A tuple of a GlobalStateGuard's bound `check`, and of None if the grad mode is to be checked.
/// If it is not, the second item is the mode that the guard expects.
inline constexpr const char* kGlobalState = "global_state_unchanged";
/// A tuple of classes.
inline constexpr const char* kModes = "torch_function_modes_unchanged";
/// A list of two addresses.
inline constexpr const char* kHooks = "saved_tensor_hooks_unchanged";
/// None.
inline constexpr const char* kNoFunctorch = "no_functorch_transform";
/// A list of how many of the guard's storages are written to, and what memory_overlaps() answers.
inline constexpr const char* kOverlap = "memory_overlap_unchanged";
} // namespace checks

/// The bits of a TensorMatch's `flags`.
enum TensorFlag : std::uint8_t {
  kExpectsRequiresGrad = 1,
  /// `requires_grad` may differ while gradients are off.
  kAnyIfGradIsOff = 2,
  kAnyRequiresGrad = 4,
  /// A stride that is left open is at least that of the next dimension times its size.
  kRowMajor = 8,
};

/// Lowers the guards of one frame: those on tensors and PyTorch's settings, and all others too.
///
/// TensorMatch has the device index as `device`, TensorFlags as `flags`, and a list of the class
/// and the effective dispatch keys as `extra`. A size or a stride is output as a number.
class TorchHost final : public Host {
public:
  /// `python_tensors` says whether any guarded tensor has a Python dispatch key.
  TorchHost(Examples& examples, bool python_tensors)
      : examples_(examples), python_tensors_(python_tensors) {}

  void lower(const Guard& guard, const GuardsSet& all, ir::Builder& out) const override;
  ir::Operand lower_number(const Source& source, NumberType type, const GuardsSet& all,
                           ir::Builder& out) const override;

private:
  Examples& examples_;
  bool python_tensors_;
};

/// Whether the source is a size, a stride or an offset, which is no object.
bool is_tensor_number(const Source& source);

} // namespace guardjit::python
