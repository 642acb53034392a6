#pragma once

#include "frame.h"

#include <guardjit/watched_checker.h>

#include <optional>

namespace guardjit::python {

/// The guards of one compiled frame, and the reads of its graph's inputs.
class Entry {
public:
  /// `names`: of the code object's variables, in order.
  Entry(ir::Program program, Ref names, std::size_t output_count);

  /// Python code may run, so the caller must hold the entry and the roots, and a Holds too if
  /// takes_holds(). On a pass the outputs are good until it runs more, or drops those.
  bool check(const ir::Word* roots);
  /// The same for Dynamo's lookup, which has the locals as a dict and no use for outputs.
  bool check(PyObject* locals);
  /// The full check alone, by one engine.
  ir::Verdict check_fully(PyObject* locals, bool interpret);
  /// Why the check fails, if it does.
  std::optional<std::string> explain(PyObject* locals);

  std::shared_ptr<Entry> copy() const {
    return std::make_shared<Entry>(program(), names_, output_count());
  }

  bool takes_holds() const { return takes_holds_; }
  bool reads_locals_dict() const { return reads_locals_dict_; }
  std::size_t output_count() const { return unused_outputs_.size(); }
  /// The sources of the guard that failed last.
  Sources suspects() const;
  const WatchedChecker& checker() const { return checker_; }
  const ir::Program& program() const { return checker_.program(); }

private:
  void fill(Roots& roots, PyObject* locals);

  WatchedChecker checker_;
  /// Checks under way: one may run code that starts another, here or on another thread.
  int running_ = 0;
  std::vector<std::shared_ptr<const void>> retired_;
  std::optional<ir::ValueId> last_failure_;
  bool takes_holds_;
  bool reads_locals_dict_ = false;

  Ref names_;
  /// The variables that the program reads, by root, in order.
  std::vector<std::pair<std::size_t, Site>> variables_;
  std::vector<ir::Word> unused_outputs_;
};

} // namespace guardjit::python
