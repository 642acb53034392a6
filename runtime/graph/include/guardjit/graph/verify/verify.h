#pragma once

#include <guardjit/graph/verify/dialect.h>
#include <guardjit/graph/verify/program.h>

namespace guardjit::graph {

/// Lints the graph and checks its nodes, does the same for each graph that its owner holds, then
/// runs the dialect's module hooks. It goes on after a violation.
[[nodiscard]] Report verify(const Graph& graph, const Dialect& dialect = Dialect::aten());

/// The same under the program's own dialects; then its module calls, inputs and outputs.
[[nodiscard]] Report verify(const Program& program);

} // namespace guardjit::graph
