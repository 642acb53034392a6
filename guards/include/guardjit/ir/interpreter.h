#pragma once

#include <guardjit/ir/program.h>

#include <span>

namespace guardjit::ir {

/// Runs a verified program at once, and judges the native code. It copies the code and the pool,
/// but not what the pool points to.
class Interpreter {
public:
  /// Throws Error if more than Code::kMaxStackWords values are live at once.
  explicit Interpreter(const Program& program) : Interpreter(program, true) {}

  /// Allocates nothing, and may run on many threads at once.
  Verdict run(const Word* roots) const noexcept;

  struct Trace {
    Verdict verdict;
    /// The result of each instruction that ran, by position.
    std::vector<Word> values;
  };
  static Trace trace(const Program& program, const Word* roots);

  class Stepper;

private:
  struct Step {
    Op op;
    /// Of a List, where it starts among all the lists.
    std::int32_t immediate;
    std::uint32_t result;
    /// Twice an index, plus one for a constant.
    std::array<std::uint32_t, 3> operands;
  };

  Interpreter(const Program& program, bool reuse_registers);
  Verdict execute(std::span<const Step> steps, const Word* roots, Word* registers) const noexcept;

  std::vector<Step> steps_;
  std::vector<Word> constants_;
  std::vector<const HostFunction*> functions_;
  std::size_t register_count_ = 0;
  std::size_t list_words_ = 0;
};

/// Runs a program one instruction at a time, and keeps every result.
class Interpreter::Stepper {
public:
  Stepper(const Program& program, const Word* roots)
      : interpreter_(program, false), roots_(roots),
        values_(interpreter_.register_count_ + interpreter_.list_words_) {}

  /// Returns false if the instruction exits.
  bool step(std::size_t index) {
    return bool(interpreter_.execute({&interpreter_.steps_[index], 1}, roots_, values_.data()));
  }
  /// The words that an instruction would be given now.
  std::array<Word, 3> operands(std::size_t index) const;
  /// Later steps read these roots.
  void set_roots(const Word* roots) { roots_ = roots; }
  Word& operator[](std::size_t index) { return values_[index]; }
  std::span<const Word> results() const { return values_; }

private:
  Interpreter interpreter_;
  const Word* roots_;
  std::vector<Word> values_;
};

} // namespace guardjit::ir
