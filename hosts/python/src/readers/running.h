#pragma once

#include "reader.h"

#include <optional>

// The steps and checks that run Python code, for cases that no reader can decide. If the code
// raises an exception, the guard fails.

namespace guardjit::python {

/// Keeps what the calls below return alive until it is destroyed. Scopes nest on each thread.
class Holds {
public:
  /// With `mutes`, the framework's hooks are off while those calls run.
  explicit Holds(bool mutes = true);
  Holds(const Holds&) = delete;
  ~Holds();

private:
  std::size_t mark_;
  bool was_muting_;
};

/// Stands in for one of the calls below while a failure is explained. It runs the JIT's own checks,
/// but returns nothing where it would have to run the user's code.
std::optional<ir::Word> run_without_user_code(const ir::HostFunction& function,
                                              std::array<ir::Word, 3> arguments);

/// Each takes an object and a Query.
extern const ir::HostFunction kRunAttribute, kRunLacksAttribute, kRunGenericAttribute, kRunItem,
    kRunDictItem, kRunDictLacks;
/// Takes an object and a Query whose key is a callable, and returns `key(object)`.
extern const ir::HostFunction kRunApply;
/// Returns the length of an object, or -1 if it has none.
extern const ir::HostFunction kRunLength;
/// Says whether an object has the type of the expected one, and is `==` to it.
extern const ir::HostFunction kRunEquals;
/// Takes a callable, a list of arguments and their count, and says whether the result is true.
/// Only kRunUnmutedCheck leaves the framework's hooks on.
extern const ir::HostFunction kRunCheck, kRunUnmutedCheck;
/// Makes a borrowed object Held.
extern const ir::HostFunction kHold;

} // namespace guardjit::python
