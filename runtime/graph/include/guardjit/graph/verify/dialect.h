#pragma once

#include <guardjit/graph/operators.h>
#include <guardjit/graph/verify/report.h>

namespace guardjit::graph {

/// What a `get_attr` node may read.
enum class AttributeType : std::uint8_t { Graph, TreeSpec, Parameter, Tensor, Module, Constant };

/// What a graph may contain. To extend a dialect, copy it and change the copy.
struct Dialect {
  /// Functional operators only.
  static const Dialect& aten();
  /// The same, and those that mutate.
  static const Dialect& training();

  std::string name;
  /// A call is allowed if the registry gives its operator one of these kinds,
  std::set<Operator::Kind> operator_kinds = {};
  /// or if its target is listed here.
  std::set<std::string, std::less<>> functions = {};
  bool allows_mutation = false;
  /// Whether each call needs a `torch_fn` of two strings in its Meta::extra.
  bool requires_torch_fn = false;
  std::set<AttributeType> attributes = {};
  std::set<AttributeType> nested_attributes = {};

  /// Each is run on every `call_function`, nested graphs included.
  std::vector<std::function<void(const Node&, Report&)>> operator_hooks = {};
  /// Each is run once, on the top graph, after all nodes. The graph's owner has the rest.
  std::vector<std::function<void(const Graph&, Report&)>> module_hooks = {};
};

/// Lets programs name the dialect. Fails if the name is taken. Any thread may call these two.
Status register_dialect(const Dialect& dialect);
/// Null for an unknown name. "ATEN", which "" also names, and "TRAINING" are built in.
const Dialect* find_dialect(std::string_view name);

} // namespace guardjit::graph
