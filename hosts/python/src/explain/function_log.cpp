#include "function_log.h"

#include "differences.h"

#include <fmt/format.h>

#include <algorithm>

namespace guardjit::python {

using report::Comparison;
using report::Compile;

void FunctionLog::add_entry(const std::shared_ptr<Entry>& entry, std::string id) {
  std::erase_if(entries_, [](const auto& old) { return old.second.expired(); });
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
