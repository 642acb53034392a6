#pragma once

#include "place.h"

#include <guardjit/ir/specialize.h>

// How checks come to rely on watchpoints. A full check only passes addresses through the calls
// that these emit; it is the specialiser that acts on them.

namespace guardjit::native {

/// The same place, under the promise of the Watchpoint that lies `offset` bytes into it.
Place watched(const Place& place, std::int64_t offset);
/// The same place, under no promise of the structs around it.
Place unwatched(const Place& place);
/// None if the program passes no watchpoint.
ir::WatchFactory watch_factory_for(const ir::Program& program);

} // namespace guardjit::native
