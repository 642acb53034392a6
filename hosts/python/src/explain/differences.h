#pragma once

#include "lowering/entry.h"

#include <guardjit/report/report.h>

// These describe an entry's guards in the user's terms. The check itself decides what fails, and
// this code only looks up the values to show.

namespace guardjit::python {

/// Every way in which a frame contradicts the entry.
std::vector<report::Difference> differences(Entry& entry, PyObject* locals);

std::vector<report::GuardNode> guard_tree(const Entry& entry);

inline constexpr std::size_t kMaxCosts = 5;
/// Returns the costliest of the guards that run on every call, and not through a watcher or poll.
std::vector<report::GuardCost> guard_costs(const Entry& entry);

} // namespace guardjit::python
