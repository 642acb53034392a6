#pragma once

#include <guardjit/graph/graph.h>
#include <guardjit/trace/callable.h>

namespace guardjit::trace {

/// One dimension of a tensor in a graph.
struct Size {
  /// What it was while tracing.
  std::int64_t hint = 0;
  /// Empty if it is the same on every hit. Sizes with one symbol are equal.
  std::optional<std::uint32_t> symbol = {};

  bool operator==(const Size&) const = default;
};

/// What the guards prove of a node's result: a tensor, a number, or none.
struct NodeInfo {
  Kind kind = Kind::None;
  std::int32_t dtype = 0;
  std::int32_t device = 0;
  std::vector<Size> sizes = {};
  /// False promises nothing.
  bool contiguous = false;
  /// Of a placeholder that is read from the arguments or the globals, and not computed.
  Source source = {};
};

/// What a backend is given. The graph is verified and has no dead code. It has a placeholder for
/// each tensor and each number that can change, `call_function` nodes on those and on constants,
/// and a tuple of tensors as its output.
///
/// Inputs may overlap in memory. A backend that needs more can add guards to TracingContext::get().
class Program {
public:
  /// A backend may edit it, but for the placeholders and the order of the outputs.
  virtual graph::Graph& graph() = 0;
  /// Of a node that the backend did not add.
  virtual const NodeInfo& info(const graph::Node* node) = 0;
  /// Of a `call_function`. Its `run` serves for whatever the backend does not compile itself.
  /// Throws Error unless the trace called an operator of that name.
  virtual std::shared_ptr<const Operator> operator_of(const graph::Node* node) = 0;
  /// Has a symbolic size passed to the kernel as an integer, with a new placeholder if need be.
  /// Returns its position among the inputs.
  virtual std::size_t input_for(const Size& size) = 0;

protected:
  ~Program() = default;
};

/// Takes one input per placeholder, and assigns a new tensor to each output. It may be called from
/// several threads at once.
using Kernel = std::function<void(Args inputs, std::span<Var> outputs)>;
/// The program does not outlive the call.
using Backend = std::function<Kernel(Program&)>;

/// The default backend. It runs the operators one by one, and frees each result after its last use.
Kernel interpret(Program& program);

} // namespace guardjit::trace
