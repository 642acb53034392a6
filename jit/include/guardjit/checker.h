#pragma once

#include <guardjit/ir/interpreter.h>
#include <guardjit/ir/program.h>
#include <guardjit/jit/engine.h>

namespace guardjit {

/// A program in its fastest form so far: interpreted at first, and native once it is hot and ORC
/// is done.
/// Any number of threads may check at once. The owner keeps it alive until they finish.
class Checker {
public:
  /// The program must be verified. Throws what ir::Interpreter throws.
  explicit Checker(ir::Program program)
      : program_(std::move(program)), interpreter_(program_),
        routine_(orc::compile(program_.code)) {}

  /// Takes no lock and allocates nothing, except to queue hot code for ORC. `roots` has
  /// program().root_count() words or more.
  ir::Verdict check(const ir::Word* roots) const noexcept {
    if (const auto entry = routine_->entry()) [[likely]]
      return ir::Verdict(entry(program_.pool.data(), roots));
    routine_->count_run();
    return interpret(roots);
  }
  ir::Verdict interpret(const ir::Word* roots) const noexcept { return interpreter_.run(roots); }

  bool is_native() const { return routine_->entry() != nullptr; }
  const ir::Program& program() const { return program_; }
  /// While this is held, a checker of equal code needs no compile.
  const std::shared_ptr<const orc::Routine>& routine() const { return routine_; }

private:
  ir::Program program_;
  ir::Interpreter interpreter_;
  std::shared_ptr<const orc::Routine> routine_;
};

} // namespace guardjit
