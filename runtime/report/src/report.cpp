#include "spelling.h"
#include "wording.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

namespace guardjit::report {
namespace {

/// Ranks that compiled a function differently still share some causes. Keeps the first of each.
std::vector<RankedCause> merged_across_processes(std::vector<RankedCause> all) {
  std::vector<RankedCause> merged;
  std::map<std::tuple<std::string_view, std::uint32_t, std::string, std::string>, std::size_t>
      indices;
  for (RankedCause& ranked : all) {
    const Function& function = *ranked.function;
    const auto [found, is_new] =
        indices.try_emplace({function.definition.file, function.definition.number,
                             ranked.cause.source, ranked.cause.property},
                            merged.size());
    if (is_new || function.processes.empty() || merged[found->second].function == &function) {
      merged.push_back(std::move(ranked));
      merged.back().processes = function.processes;
    } else {
      std::ranges::copy(function.processes, std::back_inserter(merged[found->second].processes));
    }
  }
  return merged;
}

} // namespace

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

std::size_t RankedCause::same_graphs() const {
  return std::ranges::count_if(compiles,
                               [](const Compile* each) { return !each->same_graph_as.empty(); });
}

std::vector<RankedCause> rank_causes(const Report& report) {
  std::vector<RankedCause> all;
  for (const Function& function : report.functions) {
    std::map<std::pair<std::string, std::string_view>, std::size_t> indices;
    std::set<std::pair<std::size_t, std::string_view>> values_seen;
    for (const Compile& compile : function.compiles) {
      const Explanation& explanation = compile.explanation;
      for (const Cause& cause : explanation.causes) {
        const std::string pattern = with_any_index(cause.source);
        const auto [found, is_new] = indices.try_emplace(
            {pattern, cause.source.empty() ? cause.actual : cause.property}, all.size());
        if (is_new)
          all.push_back({&function, cause});
        RankedCause& ranked = all[found->second];
        if (ranked.cause.source != cause.source)
          ranked.cause.source = pattern;
        if (!ranked.cause.is_exact_size && (!ranked.cause.hint || cause.is_exact_size)) {
          ranked.cause.hint = cause.hint;
          ranked.cause.fix = cause.fix;
          ranked.cause.is_exact_size = cause.is_exact_size;
        }
        for (const std::string* value : {&cause.expected, &cause.actual})
          if (!value->empty() && values_seen.emplace(found->second, *value).second)
            ranked.values.push_back(*value);
        if (ranked.compiles.empty() || ranked.compiles.back() != &compile)
          ranked.compiles.push_back(&compile);
        if (compile.outcome != Compile::Outcome::LimitHit)
          ranked.seconds += compile.seconds.value_or(0) / double(explanation.causes.size());
        ranked.only_logged_reason &= explanation.only_logged_reason;
      }
    }
  }
  // Of causes that come together, the one that keeps taking new values drives the recompiles.
  std::ranges::stable_sort(all, std::greater(), [](const RankedCause& ranked) {
    return std::tuple(ranked.seconds, ranked.values.size(), ranked.compiles.size());
  });
  return merged_across_processes(std::move(all));
}

} // namespace guardjit::report
