#pragma once

#include "lowering/entry.h"

#include <guardjit/report/report.h>

#include <set>

namespace guardjit::python {

/// What has happened to one of Dynamo's frames. It holds text and numbers, and no entry.
class FunctionLog {
public:
  explicit FunctionLog(report::Line definition) : function_{.definition = std::move(definition)} {}

  void rename(std::string name) { function_.definition.function = std::move(name); }
  /// The entry of the compile under way.
  void add_entry(const std::shared_ptr<Entry>& entry, std::string id);
  /// Numbers that Dynamo tried to make dynamic, and that the code fixed all the same.
  void note_exact_sizes(const std::vector<std::string>& sources);

  report::Explanation explain(std::vector<report::Comparison> entries) const;
  /// `entries`: the older ones, as the call that missed compared with them.
  void add_compile(report::Compile compile, std::vector<report::Comparison> entries);

  report::Function snapshot() const;

  /// Set once Dynamo has given up on the frame, and looks at none of its entries.
  std::string skip_reason;

private:
  report::Function function_;
  /// For each compile, against its nearest entry.
  std::vector<std::vector<report::Difference>> differences_;
  std::vector<std::pair<std::string, std::weak_ptr<Entry>>> entries_;
  std::set<std::string> exact_sizes_;
  const std::shared_ptr<Tally> tally_ = std::make_shared<Tally>();
};

} // namespace guardjit::python
