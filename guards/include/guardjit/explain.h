#pragma once

#include <guardjit/ir/program.h>

#include <optional>

namespace guardjit {

struct Failure {
  Guard guard;
  /// Where the check stopped: one of the guard's sources, or a base that it could not get past.
  Source source;
  /// Such as "L['x']: expected length 3, found 4".
  std::string message;
};

/// Interprets a lowered program and describes its first failure. Empty if it passes.
std::optional<Failure> explain(const ir::Program& program, const ir::Word* roots);

} // namespace guardjit
