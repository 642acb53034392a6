#pragma once

#include "generated.h"

#include <optional>

namespace guardjit::python {

/// The two methods of a graph's autograd function. They go into a subclass of AOTAutograd's own, so
/// PyTorch still makes the node and saves its tensors, and they leave on the node all that stock's
/// backward reads, so that it can take over at any time.
///
/// The forward graph returns what the launcher needs. Then come the saved tensors whose versions
/// autograd checks, those that it does not check, and the saved sizes.
struct Training {
  /// A gradient that the backward graph takes, and the layout that it was compiled for.
  struct Tangent {
    std::size_t output;
    /// PyTorch's MemoryFormatMeta. The other fields are read from it.
    Ref layout;
    /// Null if the sizes and strides are exact.
    Ref memory_format;
    std::vector<std::int64_t> sizes, strides;
  };

  Ref forward_code;
  bool without_autocast = false;
  std::size_t result_count = 0, unchecked_count = 0, size_count = 0;
  /// These are positions among the results: the views that the launcher makes anew, the views that
  /// may pass for tensors of their own, and the results that have no gradient.
  std::vector<std::size_t> hidden, unsafe_views, undifferentiable;
  /// These are positions among the saved tensors. An input is saved as it is, even if it is a view.
  std::vector<bool> saves_input;
  std::vector<DynamicDims> dynamic_saved;

  std::vector<Tangent> tangents;
  /// Set if the backward graph must not run under `torch.use_deterministic_algorithms`.
  bool is_nondeterministic = false;
  /// Takes a node after its first backward pass. Returns the generated code, or None if that must
  /// keep its wrappers, and whether the code overwrites saved tensors.
  Ref find_backward;

  /// This stays null until stock has run a backward pass, and for good if stock must go on.
  Ref backward_code = {};
  bool has_sought_backward = false;
  bool overwrites_saved = true;

  /// Both throw PythonError.
  Ref forward(PyObject* node, std::span<PyObject* const> inputs) const;
  Ref backward(PyObject* node, PyObject* gradients);

private:
  void save(PyObject* node, std::span<PyObject*> saved) const;
  bool may_run_backward(std::span<PyObject* const> gradients) const;
  Ref backward_inputs(PyObject* node, PyObject* gradients) const;
  Ref backward_by_stock(PyObject* node, PyObject* gradients);
};

} // namespace guardjit::python
