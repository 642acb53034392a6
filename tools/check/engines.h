#pragma once

#include "guard_file.h"

#include <guardjit/ir/interpreter.h>
#include <guardjit/jit/engine.h>

namespace guardjit::tools {

/// A case's check at every stage.
class Engines {
public:
  struct Outcome {
    /// "pass", or "fail" and why, from the unoptimised interpreter.
    std::string verdict;
    /// What each engine that differs from it did.
    std::vector<std::string> disagreements;
  };

  /// Throws Error, with the guard's place, if one cannot be lowered.
  Engines(const GuardFile& file, const Case& test);

  Outcome run(const Run& values);
  /// "lowered", "ir", "llvm" or "asm".
  std::string listing(std::string_view stage) const;

private:
  const Case& case_;
  /// One per root. Globals and state are bound to these addresses.
  std::vector<native::Value> variables_;
  std::vector<ir::Word> arguments_;
  ir::Program lowered_;
  ir::Program optimized_;
  std::optional<ir::Interpreter> interpreter_;
  std::shared_ptr<const orc::Routine> routine_;
};

} // namespace guardjit::tools
