#pragma once

#include "generated.h"

#include <optional>

namespace at::functionalization {
struct ViewMeta;
}

namespace guardjit::python {

/// Borrows the operations in a list, which may be null. Throws if it holds anything else.
using ViewOperations = std::vector<std::shared_ptr<at::functionalization::ViewMeta>>;
ViewOperations view_operations_in(PyObject* list);

/// Runs a graph's generated code in place of AOTAutograd's runtime wrapper. What that wrapper
/// decides on each call is fixed by the graph, so `_call/launchers.py` decides it once.
///
/// The graph returns new values for the inputs that it leaves to us to update, then the program's
/// outputs, and last the intermediates of which some of those are views.
struct Launcher {
  /// An input that gets the value of the graph's result with the same position in `updates`.
  struct Update {
    std::size_t input;
    bool is_leaf;
  };

  /// An output that must be made anew from its base, so that autograd knows it for a view.
  struct View {
    std::size_t output;
    /// A position among the inputs, or else among the outputs and intermediates.
    std::size_t base;
    bool is_of_input, requires_grad;
    /// Null, or the view operations as functionalization recorded them.
    Ref operations;
    /// Whether those only choose sizes, strides and an offset.
    bool only_strides;
    /// PyTorch's own way to make the view from the base and the graph's output. It is null if the
    /// output is the base itself.
    Ref by_stock;
    ViewOperations steps = view_operations_in(operations.get());
  };

  /// The generated code, or for training the `apply` of its autograd function.
  Ref function;
  /// Null, or a list of the tensors that the graph holds itself. They come before the other inputs.
  Ref held_inputs;
  bool is_training = false, without_autocast = false;
  std::size_t output_count = 0, intermediate_count = 0;
  /// The inputs that the graph writes to, whose version counters must advance.
  std::vector<std::size_t> written;
  /// The inputs that get no gradient from this graph.
  std::vector<std::size_t> detached_inputs;
  std::vector<Update> updates;
  std::vector<View> views;
  std::vector<DynamicDims> dynamic_outputs;
  /// Set if the program changes the grad mode within the graph.
  std::optional<bool> final_grad_mode;

  /// Takes its own references to the inputs before any code runs. Throws PythonError.
  Ref run(std::span<PyObject* const> inputs) const;

private:
  Ref infer(const Ref& inputs) const;
  Ref train(const Ref& inputs) const;
  Ref finish(std::span<const Ref> inputs, PyObject* all) const;
  std::size_t result_count() const { return updates.size() + output_count + intermediate_count; }
};

} // namespace guardjit::python
