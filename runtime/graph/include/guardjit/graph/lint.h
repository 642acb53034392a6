#pragma once

#include <guardjit/graph/graph.h>

namespace guardjit::graph {

struct LintError {
  /// Null if the fault is the whole graph's.
  const Node* node;
  /// Names the node.
  std::string message;
};

/// Every breach of these rules, in graph order:
///
/// - A node's inputs are in the graph, above it.
/// - No two nodes have one name.
/// - There is one output, and it comes last.
/// - With an owner, `get_attr` leads to an attribute and `call_module` to a module.
///
/// Graph itself refuses unknown opcodes and the nodes of other graphs.
std::vector<LintError> lint(const Graph& graph);

} // namespace guardjit::graph
