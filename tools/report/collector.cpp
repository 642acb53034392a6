#include "collector.h"

#include "ranks.h"
#include "torch_hints.h"

#include <boost/container_hash/hash.hpp>
#include <fmt/format.h>

#include <algorithm>

namespace guardjit::tools {

using namespace report;

namespace {

std::size_t bytes(const Snapshot& snapshot) {
  return 4096 + snapshot.tree.bytes() + snapshot.parameters.size() * 200;
}

std::size_t bytes(const Line& line) { return line.file.size() + line.code.size(); }

/// Without its tree.
std::size_t bytes(const Compile& compile) {
  std::size_t sum = sizeof compile + bytes(compile.explanation.call_site);
  for (const Cause& cause : compile.explanation.causes)
    sum += sizeof cause + cause.source.size() + cause.expected.size() + cause.actual.size() +
           cause.fix.size() + cause.cure.size() + bytes(cause.line);
  for (const auto& other : compile.explanation.others)
    sum += sizeof other + other.summary.size();
  return sum;
}

std::size_t bytes(std::span<const GuardNode> tree) {
  std::size_t sum = 0;
  for (const GuardNode& node : tree) {
    sum += sizeof node + node.source.size() + node.change.size();
    for (const std::string& check : node.checks)
      sum += sizeof(std::string) + check.size();
  }
  return sum;
}

/// Values are left out: each rank has its own batch.
std::size_t history_hash(const Function& function) {
  const Line& line = function.definition;
  std::size_t hash = boost::hash_value(std::tie(line.file, line.number, line.function));
  for (const Compile& compile : function.compiles) {
    boost::hash_combine(hash, compile.outcome);
    for (const Cause& cause : compile.explanation.causes)
      boost::hash_combine(hash, std::tie(cause.source, cause.property));
  }
  return hash;
}

/// The slowest process holds up the rest.
void absorb(Compile& kept, const Compile& twin) {
  kept.seconds = std::max(kept.seconds, twin.seconds);
  std::vector<Cause>& causes = kept.explanation.causes;
  for (std::size_t i = 0; i < std::min(causes.size(), twin.explanation.causes.size()); ++i) {
    const Cause& other = twin.explanation.causes[i];
    causes[i].values_vary |=
        causes[i].expected != other.expected || causes[i].actual != other.actual;
  }
}

} // namespace

void Collector::skip(std::string_view what, std::uint64_t count) {
  if (count == 0)
    return;
  const auto found = std::ranges::find(report_.skipped, what, &Skipped::what);
  if (found == report_.skipped.end())
    report_.skipped.push_back({std::string(what), count});
  else
    found->count += count;
}

std::weak_ptr<const Snapshot> Collector::keep(std::string tree, Parameters parameters) {
  // Not make_shared, with which the weak pointers would hold on to its memory.
  snapshots_.emplace_back(new Snapshot(std::move(tree), std::move(parameters)));
  tree_bytes_ += bytes(*snapshots_.back());
  for (; tree_bytes_ > limits_.trees && snapshots_.size() > 1; snapshots_.pop_front())
    tree_bytes_ -= bytes(*snapshots_.front());
  return snapshots_.back();
}

void Collector::admit(Compile& compile) {
  if (outline_bytes_ + bytes(compile.tree) > limits_.outlines && !compile.tree.empty()) {
    const bool has_room = outline_bytes_ < 2 * limits_.outlines;
    std::erase_if(compile.tree,
                  [&](const GuardNode& node) { return !has_room || node.change.empty(); });
    compile.tree.shrink_to_fit();
    skip("unchanged part of a guard tree, to keep the page small");
  }
  outline_bytes_ += bytes(compile.tree);

  if (explanation_bytes_ > limits_.explanations / 3 && !compile.explanation.others.empty()) {
    compile.explanation.others = std::vector<Explanation::OtherEntry>();
    skip("list of further entries");
  }
  spend(bytes(compile));
}

void Collector::spend(std::size_t bytes) {
  explanation_bytes_ += bytes;
  if (explanation_bytes_ > limits_.explanations)
    throw Error(
        fmt::format("too many recompiles or graph breaks to report at once: they take over {} MiB",
                    limits_.explanations >> 20));
}

void Collector::add_break(GraphBreak found, std::set<std::size_t>& of_process) {
  std::vector<GraphBreak>& all = report_.graph_breaks;
  const auto [known, is_new] = break_with_key_.try_emplace(found.key(), all.size());
  if (of_process.insert(known->second).second)
    spend(64);
  if (is_new) {
    spend(2 * (sizeof found + bytes(found.line) + found.kind.size() + found.reason.size()) +
          bytes(found.call_site));
    paths_.add(found.line);
    all.push_back(std::move(found));
    return;
  }
  // A repeat is logged without its stack, and a log may start with one.
  GraphBreak& kept = all[known->second];
  kept.skips_function |= found.skips_function;
  if (kept.line.function.empty()) {
    kept.line = std::move(found.line);
    kept.call_site = std::move(found.call_site);
  }
}

void Collector::add(Process process, std::vector<Function> functions,
                    const std::set<std::size_t>& breaks) {
  for (const std::size_t index : breaks)
    report_.graph_breaks[index].processes.push_back(report_.processes.size());
  for (Function& function : functions) {
    const auto [found, is_new] =
        function_with_history_.try_emplace(history_hash(function), report_.functions.size());
    if (is_new) {
      report_.functions.push_back(std::move(function));
    } else {
      std::vector<Compile>& kept = report_.functions[found->second].compiles;
      for (std::size_t i = 0; i < std::min(kept.size(), function.compiles.size()); ++i) {
        absorb(kept[i], function.compiles[i]);
        refund(bytes(function.compiles[i]));
        outline_bytes_ -= bytes(function.compiles[i].tree);
      }
    }
    report_.functions[found->second].processes.push_back(report_.processes.size());
  }
  report_.processes.push_back(std::move(process));
}

/// Makes a line read as the user's code does.
void Collector::complete(Line& line) const {
  paths_.lengthen(line);
  line.function = std::string(resumed_function(line.function));
}

Report Collector::finish() && {
  snapshots_.clear();
  for (Function& function : report_.functions)
    for (Compile& compile : function.compiles) {
      complete(compile.explanation.call_site);
      for (Cause& cause : compile.explanation.causes)
        complete(cause.line);
    }
  for (GraphBreak& found : report_.graph_breaks) {
    complete(found.line);
    complete(found.call_site);
  }
  report_.same_graph_cure = kSameGraphCure;
  point_out_divergent_ranks(report_);
  std::ranges::sort(report_.skipped, {}, &Skipped::what);
  return std::move(report_);
}

} // namespace guardjit::tools
