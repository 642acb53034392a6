#pragma once

#include <guardjit/graph/verify/verify.h>

namespace guardjit::graph {

/// The rules on one node, the dialects' operator hooks included.
void check_node(const Node& node, std::span<const Dialect* const> dialects, bool is_nested,
                Report& report);

/// The rules on a program's module calls, inputs and outputs. It must have a graph.
void check_signature(const Program& program, Report& report);

} // namespace guardjit::graph
