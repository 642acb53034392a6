#pragma once

#include <guardjit/graph/graph.h>

namespace guardjit::graph {

/// What `str(graph)` gives in torch.fx, which has no final newline.
std::string to_text(const Graph& graph);
/// The node's line of that.
std::string to_text(const Node& node);
/// Columns of opcode, name, target, args and kwargs, with a final newline.
std::string to_table(const Graph& graph);

/// Says where a line and a column of a text stand in the file that it was taken from.
using Locator = std::function<Location(std::uint32_t line, std::uint32_t column)>;

struct ParsedGraph {
  /// Longer texts are refused, as are arguments that nest past Argument::kMaxDepth.
  static constexpr std::size_t kMaxBytes = std::size_t(1) << 30;

  /// Where a node was defined. For null, where the graph ends.
  Location location(const Node* node) const;

  std::unique_ptr<Graph> graph;
  Locator locate;
  /// Line and column, by NodeId.
  std::vector<std::pair<std::uint32_t, std::uint32_t>> positions;
};

/// Whether the line is a `graph():` or starts a `def forward`.
bool starts_graph(std::string_view line);

/// Reads one graph: its text, or the Python that torch.fx or to_python() generates for it. Lines
/// above and below it are skipped. The graph has no owner and may fail lint: a name that nothing
/// defines becomes an erased node. `file` is for messages.
Result<ParsedGraph> parse_graph(std::string_view text, std::string file = "<text>");
Result<ParsedGraph> parse_graph(std::string_view text, Locator locate);

} // namespace guardjit::graph
