// The driver, which no dialect can replace.

#include "../names.h"
#include "checks.h"

#include <guardjit/graph/lint.h>

#include <fmt/format.h>

#include <algorithm>

namespace guardjit::graph {
namespace {

/// The graph, then those of its owner's modules, each once and with its path.
std::vector<std::pair<const Graph*, std::string>> all_graphs(const Graph& top) {
  std::vector<std::pair<const Graph*, std::string>> graphs = {{&top, ""}};
  std::vector<std::pair<const Module*, std::string>> modules;
  if (top.owner())
    modules.emplace_back(top.owner(), "");
  std::unordered_set<const Module*> seen = {top.owner()};
  for (std::size_t next = 0; next < modules.size(); ++next) {
    const auto [module, prefix] = std::move(modules[next]);
    for (const auto& [name, attribute] : module->attributes()) {
      if (!attribute.module || !seen.insert(attribute.module.get()).second)
        continue;
      modules.emplace_back(attribute.module.get(), prefix + name + ".");
      if (const Graph* graph = attribute.module->graph())
        graphs.emplace_back(graph, prefix + name);
    }
  }
  return graphs;
}

void check_graphs(const Graph& top, std::span<const Dialect* const> dialects, Report& report) {
  std::unordered_map<const Graph*, std::string> paths;
  for (auto& [graph, path] : all_graphs(top)) {
    const std::size_t first = report.violations.size();
    for (LintError& error : lint(*graph))
      report.add(rules::kLint, error.node, std::move(error.message));
    for (const Node* node : graph->nodes())
      check_node(*node, dialects, graph != &top, report);
    for (Violation& violation : std::span(report.violations).subspan(first))
      violation.graph = path;
    paths.emplace(graph, std::move(path));
  }

  const std::size_t first = report.violations.size();
  for (const Dialect* dialect : dialects)
    for (const auto& hook : dialect->module_hooks)
      hook(top, report);
  for (Violation& violation : std::span(report.violations).subspan(first))
    if (violation.node)
      violation.graph = paths[&violation.node->graph()];
}

} // namespace

std::string Violation::text() const {
  std::string place = abridged(graph);
  if (node)
    place = fmt::format("%{}{}{}", abridged(node->name()), graph.empty() ? "" : " in ", place);
  return fmt::format("{}{}{} [{}]", place, place.empty() ? "" : ": ", message, rule);
}

std::string Report::text() const {
  std::string lines;
  for (const Violation& violation : violations)
    lines += violation.text() + '\n';
  return lines;
}

Report verify(const Graph& graph, const Dialect& dialect) {
  Report report;
  check_graphs(graph, std::array{&dialect}, report);
  return report;
}

Report verify(const Program& program) {
  Report report;
  std::vector<const Dialect*> dialects;
  if (program.dialects.empty())
    dialects.push_back(&Dialect::aten());
  for (const std::string& name : program.dialects) {
    const Dialect* dialect = find_dialect(name);
    if (!dialect)
      report.add(rules::kUnknownDialect, nullptr,
                 fmt::format("there is no dialect named {}", Constant(name).text()));
    else if (std::ranges::count(dialects, dialect->name, &Dialect::name) == 0)
      dialects.push_back(dialect);
  }

  if (!program.root || !program.root->graph()) {
    report.add(rules::kLint, nullptr, "the program has no graph");
    return report;
  }
  check_graphs(*program.root->graph(), dialects, report);
  check_signature(program, report);
  return report;
}

} // namespace guardjit::graph
