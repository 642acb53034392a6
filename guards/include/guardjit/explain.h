#pragma once

#include <guardjit/ir/program.h>

#include <functional>
#include <optional>

namespace guardjit {

struct Failure {
  Guard guard;
  /// Where the check stopped: one of the guard's sources, or a base that it could not get past.
  Source source;
  /// Such as "L['x']: expected length 3, found 4".
  std::string message;

  /// The parts of the message, where the exit has them: "length", "3" and "4". Null, or an Aspect
  /// that shows no values, leaves the two sides empty. A shape guard finds the values that it read.
  const ir::Aspect* aspect = nullptr;
  int index = 0;
  std::string expected = {};
  std::string found = {};
  /// Among the program's.
  std::size_t guard_index = 0;

  /// Whether there is no value at the source.
  bool is_missing() const { return aspect && aspect->is_missing; }
  /// Whether a shape guard read all its numbers, and is false or undefined for them.
  bool is_of_condition() const;
};

/// Interprets a lowered program and describes its first failure. Empty if it passes.
std::optional<Failure> explain(const ir::Program& program, const ir::Word* roots);

/// A check stops at its first failure, so host code past that may not be safe to run. This is asked
/// in its place, with the arguments. With no answer, what needs one goes unchecked.
using StandIn =
    std::function<std::optional<ir::Word>(const ir::HostFunction&, std::array<ir::Word, 3>)>;

/// Every failure, in the order of the check, but for those that follow from another: what cannot be
/// reached below a source that fails, and anything on or below a source of another type.
std::vector<Failure> explain_all(const ir::Program& program, const ir::Word* roots,
                                 const StandIn& stand_in = {});

/// The nanoseconds that the interpreter spends in each guard, on roots that pass. What guards share
/// counts for the first of them. Host code runs once.
std::vector<float> time_guards(const ir::Program& program, const ir::Word* roots);

} // namespace guardjit
