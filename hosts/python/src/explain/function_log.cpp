#include "function_log.h"

#include "differences.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace guardjit::python {

using report::Comparison;
using report::Compile;

void FunctionLog::add_entry(const std::shared_ptr<Entry>& entry, std::string id) {
  std::erase_if(entries_, [](const auto& old) { return old.second.expired(); });
  entry_ids_.insert(id);
  entries_.emplace_back(std::move(id), entry);
  entry->count_in(tally_);
}

void FunctionLog::note_unsaved(std::string cause) {
  if (!std::ranges::count(function_.unsaved, cause))
    function_.unsaved.push_back(std::move(cause));
}

void FunctionLog::note_exact(const std::vector<std::string>& sources) {
  for (const std::string& source : sources)
    exact_.insert(report::user_spelling(source));
}

void FunctionLog::note_break(const std::string& id, report::GraphBreak found, std::size_t depth) {
  const auto known = std::ranges::find_if(breaks_, [&](const Break& met) {
    return met.depth == depth && met.found.key() == found.key();
  });
  if (known == breaks_.end()) {
    breaks_.push_back({std::move(found), depth, {id}});
  } else {
    known->found.skips_function |= found.skips_function;
    known->compiles.insert(id);
  }
}

/// A call goes through a break if it compiles or hits an entry that ends there.
std::optional<std::uint64_t> FunctionLog::runs(const Break& met) const {
  if (!skip_reason.empty() || function_.loaded_entries > 0 ||
      !std::ranges::includes(entry_ids_, met.compiles))
    return {};
  std::uint64_t count = met.compiles.size();
  std::size_t gone = entry_ids_.size(), gone_with_break = met.compiles.size();
  for (const auto& [id, weak] : entries_)
    if (const auto entry = weak.lock()) {
      --gone;
      if (met.compiles.contains(id)) {
        --gone_with_break;
        count += entry->hits();
      }
    }
  // The entries that are gone have left only the sum of their hits.
  if (gone_with_break == 0 || tally_->hits == 0)
    return count;
  return gone_with_break == gone ? std::optional(count + tally_->hits) : std::nullopt;
}

std::vector<report::GraphBreak>
FunctionLog::graph_breaks(std::span<const FunctionLog* const> logs) {
  // A break in a callee also ends the graph of each caller, so only the nearest frames count it.
  struct Counted {
    std::size_t index, depth;
  };
  std::map<report::GraphBreak::Key, Counted> counted;
  std::vector<report::GraphBreak> all;
  for (const FunctionLog* log : logs)
    for (const Break& met : log->breaks_) {
      const auto [known, is_new] = counted.try_emplace(met.found.key(), all.size(), met.depth);
      if (is_new)
        all.push_back(met.found);
      auto& [index, depth] = known->second;
      report::GraphBreak& found = all[index];
      found.skips_function |= met.found.skips_function;
      const auto runs = log->runs(met);
      if (is_new || met.depth < depth)
        found.runs = runs;
      else if (met.depth == depth)
        found.runs = found.runs && runs ? std::optional(*found.runs + *runs) : std::nullopt;
      depth = std::min(depth, met.depth);
    }
  return all;
}

report::Explanation FunctionLog::explain(std::vector<Comparison> entries) const {
  for (Comparison& entry : entries)
    for (report::Difference& each : entry.differences)
      if (each.kind == report::Kind::Size && !exact_.empty())
        each.is_exact_size = exact_.contains(report::user_spelling(
            fmt::format("{}.size()[{}]", each.source, each.dimension.value_or(0))));
      else if (each.kind == report::Kind::Int || each.kind == report::Kind::Float)
        each.is_exact_number |= exact_.contains(report::user_spelling(each.source));
  return report::analyze(function_.definition.function, entries, hints_);
}

void FunctionLog::add_compile(Compile compile, std::vector<Comparison> entries) {
  const report::Line call_site = std::move(compile.explanation.call_site);
  compile.explanation = explain(entries);
  compile.explanation.call_site = call_site;
  const auto nearest = std::ranges::find(entries, compile.explanation.entry, &Comparison::entry);
  differences_.push_back(nearest == entries.end() ? std::vector<report::Difference>()
                                                  : std::move(nearest->differences));
  if (compile.outcome == Compile::Outcome::LimitHit)
    for (const auto& [id, weak] : entries_)
      if (const auto entry = weak.lock())
        entry->reach_limit();
  function_.compiles.push_back(std::move(compile));
}

report::Function FunctionLog::snapshot() const {
  report::Function function = function_;
  function.hits = tally_->hits;
  for (const auto& [id, weak] : entries_) {
    const auto entry = weak.lock();
    if (!entry)
      continue;
    *function.hits += entry->hits();
    ++function.entries;
    const auto compile = std::ranges::find(function.compiles, id, &Compile::id);
    if (compile != function.compiles.end()) {
      compile->tree = guard_tree(*entry);
      mark_changes(compile->tree, differences_[compile - function.compiles.begin()]);
    }
    for (report::GuardCost& cost : guard_costs(*entry))
      if (!std::ranges::count(function.costliest_guards, cost.guard, &report::GuardCost::guard))
        function.costliest_guards.push_back(std::move(cost));
  }
  auto& costs = function.costliest_guards;
  std::ranges::stable_sort(costs, std::greater(), &report::GuardCost::nanoseconds);
  costs.resize(std::min(costs.size(), kMaxCosts));

  const auto refused =
      std::ranges::count(function.compiles, Compile::Outcome::LimitHit, &Compile::outcome);
  // Calls past the limit are counted by the entries that they miss. So the counts are unknown if no
  // entry is left, or if Dynamo skips the frame.
  if (skip_reason.empty() && (refused == 0 || function.entries > 0)) {
    function.eager_calls = refused + tally_->eager_calls;
    function.misses = function.compiles.size() + tally_->eager_calls;
  }
  return function;
}

} // namespace guardjit::python
