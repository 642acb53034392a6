#pragma once

#include <guardjit/trace/var.h>

// For hosts whose handles have members of their own. With those, a traced function can read an
// object that it has captured without going through a Var. Such a member calls one of these first,
// if there is a trace on this thread.
//
// C++ code then holds what it has read, so each specialises the trace on that: on a constant's
// value, or on an object's identity. Such an object may be used from then on as a declared global
// is. Each breaks the graph if the owner is neither of the two, or if the trace has written to it.

namespace guardjit::trace::direct {

/// An object's own attribute, or an item, whether or not it is there.
void read(const Var& owner, const Constant& key);
void read_length(const Var& container);
void read_keys(const Var& dict);
void read_referent(const Var& weak);

/// Breaks the graph for what neither a guard nor a hit can follow, such as a write. `verb` begins
/// the reason, as in "writes to".
[[noreturn]] void refuse(std::string_view verb, const Var& owner);

} // namespace guardjit::trace::direct
