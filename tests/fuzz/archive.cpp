// The JSON of an exported program. The zip file around it is libzip's to read.

#include "archive/schema.h"
#include "graph_uses.h"

#include <guardjit/graph/provenance.h>
#include <guardjit/graph/verify/verify.h>

void guardjit::try_input(std::string_view text) {
  using namespace graph;
  Program program;
  try {
    program = tools::read_program(tools::JsonDocument("f", text).root());
  } catch (const Error& error) {
    return require(std::string_view(error.what()).starts_with("f: "), error.what());
  }
  const Report report = verify(program);
  for (const Violation& violation : report.violations)
    if (const auto line = violation.node ? user_line(*violation.node) : std::nullopt)
      require(line->code.find('\n') == std::string::npos, line->code);
  Graph& graph = *program.root->graph();
  require(lint(graph).empty() || report.text().find("[lint]") != std::string::npos, to_text(graph));
  use(graph);
}
