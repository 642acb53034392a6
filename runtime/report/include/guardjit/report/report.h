#pragma once

#include <guardjit/report/explanation.h>
#include <guardjit/report/graph_break.h>

namespace guardjit::report {

/// One source in a guard tree. A tree is its nodes in preorder.
struct GuardNode {
  std::uint32_t depth = 0;
  /// Spelled as in Difference.
  std::string source = {};
  std::vector<std::string> checks = {};
  /// How it differs from the nearest entry. Empty if it does not.
  std::string change = {};
};

/// Sets `change` on the nodes that the differences name, and adds nodes for those the tree lacks.
void mark_changes(std::vector<GuardNode>& tree, std::span<const Difference> differences);

/// What followed a miss.
struct Compile {
  enum class Outcome : std::uint8_t { Compiled, LimitHit, Failed };

  std::string id = {};
  Outcome outcome = Outcome::Compiled;
  /// In seconds, from any origin that the report's compiles share.
  double start = 0;
  std::optional<double> seconds = {};
  /// Why it failed.
  std::string failure = {};
  /// Has no entry for a function's first compile.
  Explanation explanation = {};
  /// May be left empty.
  std::vector<GuardNode> tree = {};
  /// The id of an earlier compile that gave the same graph. Empty if there is none.
  std::string same_graph_as = {};

  /// A call that is refused at the limit counts.
  bool is_recompile() const { return !explanation.entry.empty() || outcome == Outcome::LimitHit; }
};

struct GuardCost {
  /// Spelled as in Difference.
  std::string guard = {};
  /// Per check.
  double nanoseconds = 0;
};

/// The compiles that gave the graph of an earlier one.
struct SameGraphs {
  std::size_t count = 0;
  double seconds = 0;
};

struct Function {
  /// Its name, and where it is defined.
  Line definition = {};
  std::size_t entries = 0;
  /// Logs hold none of these three.
  std::optional<std::uint64_t> hits = {};
  std::optional<std::uint64_t> misses = {};
  /// Calls run eagerly after the limit.
  std::optional<std::uint64_t> eager_calls = {};
  /// Oldest first.
  std::vector<Compile> compiles = {};
  /// Worst first.
  std::vector<GuardCost> costliest_guards = {};
  /// The processes that compiled it in just this way, as indices into the report's.
  std::vector<std::size_t> processes = {};
  /// How many of its entries came from a store, and were not compiled.
  std::size_t loaded_entries = 0;
  /// Why entries could not be saved, each cause once.
  std::vector<std::string> unsaved = {};

  std::size_t recompiles() const;
  double compile_seconds() const;
  /// The time of the recompiles.
  double seconds_lost() const;
  SameGraphs same_graphs() const;
  bool hit_limit() const;
};

struct Process {
  std::optional<std::uint32_t> rank = {};
  std::uint64_t pid = 0;
  /// The log that it wrote.
  std::string file = {};
  /// How it compiled differently from most other ranks. Empty if it did not.
  std::string divergence = {};
};

/// Input that was passed over.
struct Skipped {
  /// In the singular: "unrelated file".
  std::string what = {};
  std::uint64_t count = 0;
};

/// The compiles of a run.
struct Report {
  struct Totals {
    std::size_t functions = 0;
    std::size_t compiles = 0;
    std::size_t recompiles = 0;
    double seconds = 0;
    double seconds_lost = 0;
    std::size_t same_graphs = 0;
    double same_graph_seconds = 0;
  };

  std::vector<Function> functions = {};
  /// Empty for a report on the running process.
  std::vector<Process> processes = {};
  std::vector<Skipped> skipped = {};
  /// What would prevent compiling a graph again, as the cure of a Cause does.
  std::string same_graph_cure = {};
  /// Each once, in the order in which they were met.
  std::vector<GraphBreak> graph_breaks = {};

  /// Processes run side by side, so each figure is the largest that any one of them has.
  Totals totals() const;
};

/// A cause, over all the recompiles of one function.
struct RankedCause {
  /// In the report that was ranked.
  const Function* function = nullptr;
  /// As first seen, with the first hint that still holds and the first cure.
  Cause cause = {};
  /// The values that it took, in order, without repeats.
  std::vector<std::string> values = {};
  /// The compiles that it had a part in.
  std::vector<const Compile*> compiles = {};
  /// Each recompile's time is shared evenly between its causes.
  double seconds = 0;
  bool only_logged_reason = true;
  /// All that have this cause in this function. The rest is about those that it cost most.
  std::vector<std::size_t> processes = {};

  /// How many of its compiles gave the graph of an earlier one.
  std::size_t same_graphs() const;
  /// "self.layer_idx: 0 -> 1 -> 2 -> ... -> 7"
  std::string text() const;
};

/// Most time lost first.
std::vector<RankedCause> rank_causes(const Report& report);

} // namespace guardjit::report
