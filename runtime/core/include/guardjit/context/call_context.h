#pragma once

#include <guardjit/context/scoped.h>
#include <guardjit/dispatch/references.h>

#include <span>

namespace guardjit {

/// The call that missed, while a code cache compiles or loads an entry for it. A host looks here
/// while it lowers, to learn how the values lie now. That is only a hint: the host must emit a
/// check for whatever it takes from them, and the guards of a saved entry may not hold on them.
class CallContext : public Ambient<CallContext> {
public:
  static constexpr const char* kName = "CallContext";

  CallContext(std::span<const ir::Word> roots, std::shared_ptr<References> references)
      : roots(roots), references(std::move(references)) {}

  /// The caller's own array, so it shows what a collector has written there since the miss.
  const std::span<const ir::Word> roots;
  /// Those of the new entry.
  const std::shared_ptr<References> references;
};

} // namespace guardjit
