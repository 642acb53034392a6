// What passes lint prints in a form that reads back the same, and survives every use.

#include "graph/listings.h"
#include "graph_uses.h"

namespace guardjit::graph {
namespace {

void check_text(const Graph& graph) {
  const std::string printed = to_text(graph);
  const Result<ParsedGraph> again = parse_graph(printed, "printed");
  require(again && to_text(*again->graph) == printed, printed);
}

/// Generated source may rename things, and hold values that we refuse. The only node that it may
/// lose is a placeholder called `self`.
void check_python(const Graph& graph) {
  if (const Result<PythonCode> code = to_python(graph))
    if (const Result<ParsedGraph> again = parse_graph(code->source, "generated"))
      require(again->graph->size() >= graph.size() - 1, code->source);
}

void check(const Result<ParsedGraph>& parsed, bool is_python) {
  if (!parsed)
    return require(std::string_view(parsed.error().what()).starts_with("f:"), "no place");
  const std::vector<LintError> errors = lint(*parsed->graph);
  for (const LintError& error : errors)
    require(parsed->location(error.node).line > 0, error.message);
  // Text has no quotes, so it cannot hold every string that Python can.
  if (errors.empty())
    is_python ? check_python(*parsed->graph) : check_text(*parsed->graph);
  use(*parsed->graph);
}

} // namespace
} // namespace guardjit::graph

void guardjit::try_input(std::string_view text) {
  const bool has_python = text.find("forward(") != text.npos;
  graph::check(graph::parse_graph(text, "f"), has_python);

  std::vector<tools::Listing> listings;
  try {
    listings =
        tools::find_listings([rest = text]() mutable { return std::exchange(rest, {}); }, "f");
  } catch (const Error& error) {
    return require(std::string_view(error.what()).starts_with("f:"), error.what());
  }
  // A header may appear only once colours are taken out, or a container's pieces are joined.
  for (const tools::Listing& listing : listings)
    graph::check(listing.parse("f"), has_python || text.find("graph():") == text.npos ||
                                         text.find('\033') != text.npos);
}
