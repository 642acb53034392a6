#pragma once

#include "place.h"

#include <guardjit/ir/specialize.h>

// These emit calls that return their argument, and so do nothing in a full check. They tell the
// specialiser which reads a watchpoint covers.

namespace guardjit::native {

/// Marks reads through the result as covered by the Watchpoint `offset` bytes into the place.
Place watched(const Place& place, std::int64_t offset);
/// Marks reads through the result as covered by no watchpoint of the structs around it.
Place unwatched(const Place& place);
/// The result is empty if the program reads nothing that a watchpoint covers.
ir::WatchFactory watch_factory_for(const ir::Program& program);

} // namespace guardjit::native
