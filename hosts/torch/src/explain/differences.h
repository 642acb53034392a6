#pragma once

#include "lowering/entry.h"

#include <guardjit/report/report.h>

// An entry's guards in the user's terms. The check says what fails; this only looks up the values.

namespace guardjit::python {

/// Every way in which a frame contradicts the entry.
std::vector<report::Difference> differences(Entry& entry, PyObject* locals);

std::vector<report::GuardNode> guard_tree(const Entry& entry);

/// Of the guards that run on every call, and are not left to a watcher or a poll.
std::vector<report::GuardCost> guard_costs(const Entry& entry);

} // namespace guardjit::python
