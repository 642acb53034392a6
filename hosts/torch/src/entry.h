#pragma once

#include "reader.h"

#include <guardjit/watched_checker.h>

#include <boost/container/small_vector.hpp>

#include <optional>

namespace guardjit::python {

/// The guards of one compiled frame.
class Entry {
public:
  using Roots = boost::container::small_vector<ir::Word, 16>;

  /// Root 0 is the frame's locals dict, and `names` are those of the roots after it.
  Entry(ir::Program program, std::vector<Ref> names);

  /// Python code may run, so the caller must hold the entry and the roots.
  bool check(const ir::Word* roots);
  /// The full check alone, by one engine.
  ir::Verdict check_fully(const ir::Word* roots, bool interpret) const;
  /// Why the check fails, if it does.
  std::optional<std::string> explain(const ir::Word* roots) const;

  Roots roots_in(PyObject* locals);
  /// The sources of the guard that failed last.
  Sources suspects() const;
  const WatchedChecker& checker() const { return checker_; }
  const ir::Program& program() const { return checker_.program(); }

private:
  WatchedChecker checker_;
  /// Checks under way: one may run code that starts another, here or on another thread.
  int running_ = 0;
  std::vector<std::shared_ptr<const void>> retired_;
  std::vector<Ref> names_;
  std::vector<Site> sites_;
  bool takes_holds_;
  std::optional<ir::ValueId> last_failure_;
};

} // namespace guardjit::python
