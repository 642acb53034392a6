#include "wording.h"

#include <algorithm>
#include <map>
#include <unordered_map>

namespace guardjit::report {

void mark_changes(std::vector<GuardNode>& tree, std::span<const Difference> differences) {
  std::unordered_map<std::string, std::size_t> nodes;
  for (std::size_t i = 0; i < tree.size(); ++i)
    nodes.try_emplace(tree[i].source, i);
  for (const Difference& difference : differences) {
    const auto [found, is_new] = nodes.try_emplace(difference.source, tree.size());
    if (is_new)
      tree.push_back({.source = difference.source});
    std::string& change = tree[found->second].change;
    change += (change.empty() ? "" : "; ") + change_text(plain_cause(difference));
  }
}

std::size_t Function::recompiles() const {
  return std::ranges::count_if(compiles, &Compile::is_recompile);
}

double Function::compile_seconds() const {
  double sum = 0;
  for (const Compile& compile : compiles)
    sum += compile.seconds.value_or(0);
  return sum;
}

double Function::seconds_lost() const {
  double sum = 0;
  for (const Compile& compile : compiles)
    sum += compile.is_recompile() ? compile.seconds.value_or(0) : 0;
  return sum;
}

SameGraphs Function::same_graphs() const {
  SameGraphs sum;
  for (const Compile& compile : compiles)
    if (!compile.same_graph_as.empty())
      sum = {sum.count + 1, sum.seconds + compile.seconds.value_or(0)};
  return sum;
}

bool Function::hit_limit() const {
  return eager_calls.value_or(0) > 0 ||
         std::ranges::count(compiles, Compile::Outcome::LimitHit, &Compile::outcome) > 0;
}

Report::Totals Report::totals() const {
  const std::vector<std::size_t> only_process{0};
  std::map<std::size_t, Totals> of_process;
  Totals worst;
  const auto add = [&](Totals& totals, auto field, auto amount) {
    worst.*field = std::max(worst.*field, totals.*field += amount);
  };
  for (const Function& function : functions)
    for (const std::size_t process :
         function.processes.empty() ? only_process : function.processes) {
      Totals& totals = of_process[process];
      add(totals, &Totals::functions, 1U);
      add(totals, &Totals::compiles, function.compiles.size());
      add(totals, &Totals::recompiles, function.recompiles());
      add(totals, &Totals::seconds, function.compile_seconds());
      add(totals, &Totals::seconds_lost, function.seconds_lost());
      add(totals, &Totals::same_graphs, function.same_graphs().count);
      add(totals, &Totals::same_graph_seconds, function.same_graphs().seconds);
    }
  return worst;
}

} // namespace guardjit::report
