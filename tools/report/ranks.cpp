#include "ranks.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

namespace guardjit::tools {

using namespace report;

namespace {

/// How `own` differs from `usual`. Either is null for a function that was not compiled.
std::string divergence(const Function* own, const Function* usual) {
  if (!own)
    return fmt::format("it logged no compile of {}", usual->definition.function);
  const std::string& name = own->definition.function;
  if (!usual)
    return fmt::format("it logged compiles of {}, and other ranks none", name);

  std::string text = own->recompiles() == usual->recompiles()
                         ? fmt::format("it recompiled {} for other causes", name)
                         : fmt::format("its recompiles of {} number {}, not {}", name,
                                       own->recompiles(), usual->recompiles());
  std::set<std::pair<std::string_view, std::string_view>> usual_causes;
  for (const Compile& compile : usual->compiles)
    for (const Cause& cause : compile.explanation.causes)
      usual_causes.emplace(cause.source, cause.property);
  for (const Compile& compile : own->compiles)
    for (const Cause& cause : compile.explanation.causes)
      if (!usual_causes.contains({cause.source, cause.property}))
        return fmt::format("{} ({})", text, cause.text());
  return text;
}

/// TORCH_LOGS names only the functions that recompile. Ranks number their frames alike.
void share_names(Report& report) {
  const auto is_of_rank = [&](const Function& function) {
    return report.processes[function.processes[0]].rank.has_value();
  };
  std::map<std::string_view, Line> with_first_id;
  for (const Function& function : report.functions)
    if (function.definition && is_of_rank(function))
      with_first_id.try_emplace(function.compiles[0].id, function.definition);
  for (Function& function : report.functions)
    if (const auto named = with_first_id.find(function.compiles[0].id);
        !function.definition && is_of_rank(function) && named != with_first_id.end())
      function.definition = named->second;
}

} // namespace

void point_out_divergent_ranks(Report& report) {
  share_names(report);
  std::vector<std::size_t> ranks;
  for (std::size_t i = 0; i < report.processes.size(); ++i)
    if (report.processes[i].rank)
      ranks.push_back(i);

  using Key = std::tuple<std::string_view, std::uint32_t, std::string_view>;
  std::map<Key, std::map<std::size_t, const Function*>> version_in_process;
  for (const Function& function : report.functions)
    for (const std::size_t process : function.processes)
      if (const Line& line = function.definition; report.processes[process].rank)
        version_in_process[{line.file, line.number, line.function}][process] = &function;

  for (auto& [definition, versions] : version_in_process) {
    // The usual version is that of the most ranks, then the one with the fewest compiles.
    std::map<const Function*, std::size_t> votes{{nullptr, ranks.size() - versions.size()}};
    for (const auto& [rank, version] : versions)
      ++votes[version];
    const auto usual = std::ranges::max_element(votes, {}, [](const auto& vote) {
      return std::pair(vote.second, vote.first ? -std::ssize(vote.first->compiles) : 0);
    });
    // Ranks without it stand out only if most have it.
    if (usual->first)
      for (const std::size_t rank : ranks)
        versions.try_emplace(rank);
    for (const auto& [rank, version] : versions)
      if (std::string& text = report.processes[rank].divergence;
          version != usual->first && text.size() < 200)
        text += (text.empty() ? "" : "; ") + divergence(version, usual->first);
    versions.clear();
  }
}

} // namespace guardjit::tools
