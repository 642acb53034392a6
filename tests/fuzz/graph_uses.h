#pragma once

#include "fuzz.h"

#include <guardjit/graph/dead_code.h>
#include <guardjit/graph/lint.h>
#include <guardjit/graph/python.h>
#include <guardjit/graph/text.h>

#include <algorithm>

namespace guardjit::graph {

/// All that `guardjit graph` may do with a graph that it has read.
inline void use(Graph& graph) {
  const std::string table = to_table(graph);
  if (!lint(graph).empty())
    return require(!eliminate_dead_code(graph), table);
  for (const bool verbose : {false, true})
    if (const auto code = to_python(graph, {.verbose = verbose})) {
      // Text that began a line of its own would be run.
      const auto lines = std::ranges::count(code->source, '\n');
      require(lines == std::ssize(code->line_nodes) && code->source.find('\r') == std::string::npos,
              code->source);
    }
  if (eliminate_dead_code(graph))
    require(lint(graph).empty() && !eliminate_dead_code(graph).value(), table);
}

} // namespace guardjit::graph
