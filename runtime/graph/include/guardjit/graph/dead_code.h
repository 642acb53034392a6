#pragma once

#include <guardjit/graph/graph.h>

namespace guardjit::graph {

struct DeadCodeOptions {
  /// An unused draw still moves the generator. Turn this off if the backend has its own generator.
  bool keep_random = true;
  /// Decides in place of is_impure(), in child graphs too. The output stays whatever it says.
  std::function<bool(const Node&)> keep = {};
};

/// Whether the node must stay although nothing uses it: it is a placeholder or an output, it has
/// effects, or what it calls is unknown.
bool is_impure(const Node& node, bool keep_random = true);

/// Erases the unused pure nodes of the graph, and of the graphs that its `get_attr` nodes lead to.
/// Returns whether there were any. If one of the graphs fails lint, nothing changes.
Result<bool> eliminate_dead_code(Graph& graph, const DeadCodeOptions& options = {});

} // namespace guardjit::graph
