#include <guardjit/graph/lint.h>

#include "names.h"

#include <guardjit/graph/module.h>

#include <unordered_set>

namespace guardjit::graph {

std::vector<LintError> lint(const Graph& graph) {
  std::vector<LintError> errors;
  const auto report = [&](const Node* node, const std::string& fault) {
    errors.push_back({node, "node '" + abridged(node->name()) + "' " + fault});
  };
  const bool check_names = graph.may_repeat_names();
  std::unordered_set<std::string_view> names;
  const Node* output = nullptr;

  for (const Node* node : graph.nodes()) {
    for (const Node* input : node->inputs())
      if (input->erased() || !input->precedes(*node)) [[unlikely]]
        report(node,
               "uses '" + std::string(input->name()) +
                   (input->erased() ? "', which is not in the graph" : "' before it is defined"));
    if (check_names && !names.insert(node->name()).second)
      report(node, "redefines the name of an earlier node");

    const Opcode opcode = node->opcode();
    if (output)
      report(node, opcode == Opcode::Output ? "is a second output" : "comes after the output");
    else if (opcode == Opcode::Output)
      output = node;

    if (graph.owner() && (opcode == Opcode::GetAttr || opcode == Opcode::CallModule))
      if (const auto reason = graph.owner()->why_unresolved(opcode, node->target()))
        report(node, "refers to '" + std::string(node->target()) + "', but " + *reason);
  }
  if (!output)
    errors.push_back({nullptr, "the graph has no output"});
  return errors;
}

} // namespace guardjit::graph
