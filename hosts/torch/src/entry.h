#pragma once

#include "reader.h"

#include <guardjit/checker.h>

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
  bool is_native() const { return checker_.is_native(); }
  const ir::Program& program() const { return checker_.program(); }

private:
  Checker checker_;
  std::vector<Ref> names_;
  std::vector<Site> sites_;
  bool takes_holds_;
  std::optional<ir::ValueId> last_failure_;
};

} // namespace guardjit::python
