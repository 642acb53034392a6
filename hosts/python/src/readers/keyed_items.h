#pragma once

#include "reader.h"

// Items whose key is known only as the check runs. Each reader takes a container and the key
// itself, in place of a Query. It knows dicts, lists and tuples, and keys that are ints, strings or
// tuples of those. For anything else it fails.

namespace guardjit::python {

/// The item, or null.
extern const ir::HostFunction kKeyedItem;
/// Whether a dict certainly lacks the key.
extern const ir::HostFunction kLacksKeyed;

} // namespace guardjit::python
