#pragma once

#include <guardjit/ir/interpreter.h>
#include <guardjit/ir/program.h>
#include <guardjit/jit/engine.h>

#include <optional>

namespace guardjit {

/// A program in its fastest form so far: interpreted at first, and native once it is hot and ORC
/// is done.
/// Any number of threads may check at once. The owner keeps it alive until they finish.
class Checker {
public:
  /// The program must be verified. Throws what ir::Interpreter throws.
  explicit Checker(ir::Program program)
      : program_(std::move(program)), routine_(orc::compile(program_.code)) {
    // Equal code may be native already, and then stays so.
    if (!is_native())
      interpreter_.emplace(program_);
  }

  /// Takes no lock and allocates nothing, except to queue hot code for ORC. `roots` has
  /// program().root_count() words or more.
  ir::Verdict check(const ir::Word* roots) const noexcept {
    if (const auto entry = routine_->entry()) [[likely]]
      return ir::Verdict(entry(program_.pool.data(), roots));
    routine_->count_run();
    return interpreter_->run(roots);
  }
  /// This is slow, and allocates, if the checker was native from the start.
  ir::Verdict interpret(const ir::Word* roots) const {
    return interpreter_ ? interpreter_->run(roots) : ir::Interpreter(program_).run(roots);
  }

  bool is_native() const { return routine_->entry() != nullptr; }
  const ir::Program& program() const { return program_; }
  /// While this is held, a checker of equal code needs no compile.
  const std::shared_ptr<const orc::Routine>& routine() const { return routine_; }

private:
  ir::Program program_;
  std::shared_ptr<const orc::Routine> routine_;
  std::optional<ir::Interpreter> interpreter_;
};

} // namespace guardjit
