#pragma once

#include <guardjit/dispatch/watchpoint.h>

namespace guardjit::native {

/// A member by which a struct promises to tell of writes, so that checks need not look at it.
///
/// Fire it before or with any write to what guards reach through the struct, with no check of the
/// struct in between. Where watched structs nest, a write must fire the innermost one's, and need
/// not fire the others.
using guardjit::Watchpoint;

/// A T with a watchpoint, for a type that has no room for one, such as a Value. Guards see the T.
template <class T>
struct Watched {
  /// For a write that is made before the next check.
  T& edit() {
    watchpoint.fire();
    return value;
  }

  T value;
  Watchpoint watchpoint = {};
};

} // namespace guardjit::native
