#pragma once

#include <guardjit/ir/program.h>

#include <boost/container_hash/hash.hpp>

namespace guardjit::ir {

/// Rebuilds a program's instructions. A pass keeps, replaces or skips each old one, in any order in
/// which definitions come before their uses.
class Rewriter {
public:
  explicit Rewriter(Program& program)
      : program_(program), instructions_(std::exchange(program.code.instructions, {})),
        origins_(std::exchange(program.origins, {})), results_(instructions_.size()) {
    program.code.instructions.reserve(size());
    program.origins.reserve(size());
  }

  Rewriter(const Rewriter&) = delete;
  ~Rewriter() {
    for (auto& [guard, readings] : program_.readings)
      for (Reading& reading : readings)
        if (reading.result)
          reading.result = results_[reading.result.index()];
  }

  std::size_t size() const { return instructions_.size(); }

  /// An old instruction, with its operands renamed to new results.
  Instruction operator[](std::size_t index) const {
    Instruction instruction = instructions_[index];
    for (Operand& operand : instruction.operands)
      if (operand.is_value())
        operand = results_[operand.index()];
    return instruction;
  }

  /// Of an old instruction that has not been kept.
  const Origin& origin(std::size_t index) const { return origins_[index]; }

  Operand keep(std::size_t index) {
    program_.code.instructions.push_back((*this)[index]);
    program_.origins.push_back(std::move(origins_[index]));
    return results_[index] = Operand::value(program_.origins.size() - 1);
  }

  void replace(std::size_t index, Operand result) { results_[index] = result; }

private:
  Program& program_;
  std::vector<Instruction> instructions_;
  std::vector<Origin> origins_;
  std::vector<Operand> results_;
};

/// An instruction with its constants taken by value, for finding its equals.
struct InstructionKey {
  std::array<Word, 4> words{};

  InstructionKey(const Program& program, const Instruction& instruction) {
    words[3] = Word(std::uint32_t(instruction.immediate)) << 8 | Word(instruction.op);
    for (std::size_t i = 0; i < instruction.operands.size(); ++i) {
      const Operand operand = instruction.operands[i];
      words[i] = operand.is_value() ? operand.index() : program.constant(operand);
      words[3] = words[3] << 1 | Word(operand.is_value());
    }
  }

  bool operator==(const InstructionKey&) const = default;

  struct Hash {
    std::size_t operator()(const InstructionKey& key) const {
      return boost::hash_range(key.words.begin(), key.words.end());
    }
  };
};

} // namespace guardjit::ir
