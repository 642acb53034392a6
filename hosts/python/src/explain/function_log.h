#pragma once

#include "explainer.h"
#include "lowering/entry.h"

#include <guardjit/report/report.h>

#include <set>

namespace guardjit::python {

/// The history of a CodeCache, or of one of Dynamo's frames. It holds text and numbers, and keeps
/// no entry alive.
class FunctionLog {
public:
  FunctionLog(report::Line definition, const Explainer& explainer)
      : function_{.definition = std::move(definition)}, hints_(explainer.hints()) {}

  void rename(std::string name) { function_.definition.function = std::move(name); }
  /// Records the entry that the compile under way has made.
  void add_entry(const std::shared_ptr<Entry>& entry, std::string id);
  /// Records sizes and numbers that Dynamo tried to make dynamic, but that the traced code needs
  /// exactly.
  void note_exact(const std::vector<std::string>& sources);
  /// For a caller that sees each call past the limit. The first of them is logged as a compile.
  void count_eager_call() { ++tally_->eager_calls; }
  void count_loaded() { ++function_.loaded_entries; }
  void note_unsaved(std::string cause);
  /// Records a graph break of the compile under way. It is `depth` calls below this frame.
  void note_break(const std::string& id, report::GraphBreak found, std::size_t depth);

  report::Explanation explain(std::vector<report::Comparison> entries) const;
  /// `entries` says how the call that missed compares with each older entry.
  void add_compile(report::Compile compile, std::vector<report::Comparison> entries);

  report::Function snapshot() const;
  /// Of all these functions, each once.
  static std::vector<report::GraphBreak> graph_breaks(std::span<const FunctionLog* const> logs);

  /// This is set once Dynamo has given up on the frame, and no longer looks at its entries.
  std::string skip_reason;

private:
  struct Break {
    report::GraphBreak found;
    std::size_t depth;
    /// The ids of the compiles that met it.
    std::set<std::string> compiles;
  };

  std::optional<std::uint64_t> runs(const Break& met) const;

  report::Function function_;
  report::FindHint hints_;
  /// For each compile, how its call differed from the nearest entry.
  std::vector<std::vector<report::Difference>> differences_;
  std::vector<std::pair<std::string, std::weak_ptr<Entry>>> entries_;
  /// The ids of all its entries, including those that are gone.
  std::set<std::string> entry_ids_;
  std::vector<Break> breaks_;
  std::set<std::string> exact_;
  const std::shared_ptr<Tally> tally_ = std::make_shared<Tally>();
};

} // namespace guardjit::python
