#pragma once

#include "reader.h"

#include <optional>

// The general forms of steps and checks, which run Python code. An exception means "no".

namespace guardjit::python {

/// Keeps what the calls below return alive until it is destroyed. Scopes nest on each thread.
class Holds {
public:
  Holds();
  Holds(const Holds&) = delete;
  ~Holds();

private:
  std::size_t mark_;
};

/// For explain_all(): runs the JIT's own checks, but no accessor of the user's.
std::optional<ir::Word> run_without_user_code(const ir::HostFunction& function,
                                              std::array<ir::Word, 3> arguments);

/// Of an object and a Query.
extern const ir::HostFunction kRunAttribute, kRunLacksAttribute, kRunGenericAttribute, kRunItem,
    kRunDictItem, kRunDictLacks;
/// Of an object and a Query whose key is a callable: `key(object)`.
extern const ir::HostFunction kRunApply;
/// Of an object; -1 if it has none.
extern const ir::HostFunction kRunLength;
/// Of an object and the expected one: the same type, and `==`.
extern const ir::HostFunction kRunEquals;
/// Takes a callable, a list of arguments and their count, and says whether the result is true.
/// Only kRunUnmutedCheck leaves the framework's hooks on.
extern const ir::HostFunction kRunCheck, kRunUnmutedCheck;
/// Makes a borrowed object Held.
extern const ir::HostFunction kHold;

} // namespace guardjit::python
