#pragma once

#include <guardjit/ir/program.h>

#include <unordered_set>

// Each pass keeps the verdict. Which guard is blamed for a failure may change.

namespace guardjit::ir {

/// Sources whose guards are likely to fail, such as those that failed in earlier entries.
using Suspects = std::unordered_set<Source>;

/// Puts cheap and likely-failing guards first. Runs on a program as it was lowered.
void order_guards(Program& program, const Suspects& suspects = {});
/// Computes each value once, so that guards share the prefixes of their sources.
void share_values(Program& program);
/// Drops exits that repeat an earlier one or can never be taken.
void drop_duplicate_exits(Program& program);
/// Drops results that nothing uses.
void drop_dead_values(Program& program);
/// Gives each use of a constant its own slot, in order, so that equal values leave no mark in the
/// code and repeated structure reads the pool as a table.
void pack_pool(Program& program);

/// All of the above.
void optimize(Program& program, const Suspects& suspects = {});

} // namespace guardjit::ir
