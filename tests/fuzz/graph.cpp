// What passes lint prints as text that reads back the same, and survives every use.

#include "graph_uses.h"

void guardjit::try_input(std::string_view text) {
  using namespace graph;
  const Result<ParsedGraph> parsed = parse_graph(text, "f");
  if (!parsed)
    return require(std::string_view(parsed.error().what()).starts_with("f:"), "no place");
  const std::string printed = to_text(*parsed->graph);
  const std::vector<LintError> errors = lint(*parsed->graph);
  for (const LintError& error : errors)
    require(parsed->location(error.node).line > 0, error.message);
  if (errors.empty()) {
    const Result<ParsedGraph> again = parse_graph(printed, "printed");
    require(again && to_text(*again->graph) == printed, printed);
  }
  use(*parsed->graph);
}
