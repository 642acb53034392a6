#include <guardjit/context/subgraph_cache.h>

#include <guardjit/ir/interpreter.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace guardjit {
namespace {

using Input = SubgraphCache::Input;

template <class Map, class Key>
const typename Map::mapped_type* lookup(const Map& map, const Key& key) {
  const auto found = map.find(key);
  return found == map.end() ? nullptr : &found->second;
}

Error overflow(const Constant& function, std::size_t limit) {
  return Error(fmt::format("{} has reached its limit of {} reusable subgraphs: either its calls "
                           "differ every time, or it needs a higher limit",
                           function.text(), limit));
}

/// Whether the roots still have the value that the trace would see here.
bool is_intact(const Source& source, const Input& input) {
  return !source || !input.is_written ||
         (!input.is_written(source) && is_intact(source.base(), input) &&
          is_intact(source.key_source(), input));
}

/// Returns the guards that this call needs and `known` lacks, or nothing if guards cannot decide.
std::optional<GuardsSet> new_guards(const ReuseCondition& condition, const Rebase& rebase,
                                    const Input& input, const GuardsSet& known) {
  const auto is_readable = [&](const Source& source) {
    const Source moved = rebase(source);
    return moved && is_intact(moved, input);
  };
  if (!std::ranges::all_of(condition.reads, is_readable))
    return std::nullopt;
  GuardsSet needed;
  for (const Guard& guard : condition.guards) {
    std::optional<Guard> moved = rebase(guard);
    if (!moved || !std::ranges::all_of(guard.sources(), is_readable))
      return std::nullopt;
    if (!known.contains(*moved))
      needed.add(std::move(*moved), {});
  }
  return needed;
}

bool pass(const GuardsSet& guards, const Input& input) {
  if (guards.empty())
    return true;
  // A guard that makes no sense on the new arguments, as on a field that they lack, fails.
  const Result<ir::Program> program = lower(guards, input.host);
  if (!program)
    return false;
  if (program->root_count() > input.roots.size())
    throw Error(fmt::format("too few roots: a region's guards read {}, but the trace has {}",
                            program->root_count(), input.roots.size()));
  return bool(ir::Interpreter(program.value()).run(input.roots.data()));
}

std::span<const Source> span_of(const Sources& sources) { return {sources.data(), sources.size()}; }

} // namespace

Status SubgraphCache::add(const Constant& function, ReuseCondition condition, std::any subgraph,
                          std::size_t limit) {
  auto& entries = by_condition_[function];
  if (entries.size() >= limit)
    return overflow(function, limit);
  entries.push_back({std::move(condition), std::move(subgraph)});
  return {};
}

std::optional<SubgraphCache::Reuse> SubgraphCache::find(const Constant& function,
                                                        const RegionCall& call, const Input& input,
                                                        GuardsContext& guards) {
  auto& entries = by_condition_[function];
  for (auto entry = entries.begin(); entry != entries.end(); ++entry) {
    const ReuseCondition& condition = entry->condition;
    if (condition.call.structure != call.structure)
      continue;
    auto rebase = Rebase::between(span_of(condition.call.arguments), span_of(call.arguments),
                                  span_of(condition.captures));
    if (!rebase)
      continue;
    const auto needed = new_guards(condition, *rebase, input, guards.guards);
    if (!needed || !pass(*needed, input))
      continue;
    if (!guards.skips_install())
      guards.guards.update(*needed);
    entries.splice(entries.begin(), entries, entry);
    return Reuse{entry->subgraph, condition, std::move(*rebase)};
  }
  return std::nullopt;
}

Status SubgraphCache::add_by_key(const Constant& function, std::int64_t key, std::any subgraph,
                                 std::size_t limit) {
  auto& entries = by_key_[function];
  if (entries.size() >= limit && !entries.contains(key))
    return overflow(function, limit);
  entries[key] = std::move(subgraph);
  return {};
}

const std::any* SubgraphCache::find_by_key(const Constant& function, std::int64_t key) const {
  const auto* entries = lookup(by_key_, function);
  return entries ? lookup(*entries, key) : nullptr;
}

std::size_t SubgraphCache::add_backward(const std::string& subgraph, const Constant& tangents,
                                        std::any graph) {
  auto& graphs = backward_[subgraph];
  Backward& backward = graphs.try_emplace(tangents, Backward{{}, graphs.size()}).first->second;
  backward.graph = std::move(graph);
  return backward.number;
}

const SubgraphCache::Backward* SubgraphCache::find_backward(const std::string& subgraph,
                                                            const Constant& tangents) const {
  const auto* graphs = lookup(backward_, subgraph);
  return graphs ? lookup(*graphs, tangents) : nullptr;
}

Status SubgraphCache::add_effects(const std::string& subgraph, const Effects& effects) {
  if (const Effects& known = effects_.try_emplace(subgraph, effects).first->second;
      known != effects)
    return Error(fmt::format("{} had the effects {{{}}}, and now has {{{}}}", subgraph,
                             fmt::join(known, ", "), fmt::join(effects, ", ")));
  return {};
}

const SubgraphCache::Effects* SubgraphCache::find_effects(const std::string& subgraph) const {
  return lookup(effects_, subgraph);
}

} // namespace guardjit
