#include <guardjit/ir/text.h>

#include "../join.h"

#include <fmt/format.h>

#include <algorithm>

namespace guardjit::ir {
namespace {

std::string operand_text(Operand operand) {
  constexpr const char* kSigils[] = {"", "%", "$", ""};
  return kSigils[int(operand.kind())] + std::to_string(operand.payload());
}

/// Small numbers in decimal; addresses and floats in hexadecimal.
std::string word_text(Word word) {
  const auto number = from_word<std::int64_t>(word);
  return std::in_range<std::int32_t>(number) ? std::to_string(number) : fmt::format("{:#x}", word);
}

std::string instruction_text(const Code& code, const Instruction& instruction) {
  std::vector<std::string> fields;
  for (const Operand operand : instruction.operands)
    if (operand)
      fields.push_back(operand_text(operand));
  const OpInfo& op = info(instruction.op);
  if (op.immediate == Immediate::Function)
    return fmt::format("{} {}({})", op.text, code.functions[instruction.immediate]->name,
                       join(fields, std::identity()));
  if (op.immediate != Immediate::None)
    fields.push_back(std::to_string(instruction.immediate));
  return fmt::format("{} {}", op.text, join(fields, std::identity()));
}

} // namespace

std::string print(const Program& program, bool annotate) {
  std::string out;
  for (std::size_t slot = 0; slot < program.pool.size(); ++slot)
    out += fmt::format("${} = {}\n", slot, word_text(program.pool[slot]));
  for (std::size_t i = 0; i < program.code.instructions.size(); ++i) {
    if (annotate && program.guards &&
        (i == 0 || program.origins[i].guard != program.origins[i - 1].guard)) {
      std::string guard = program.guard(ValueId(i)).text();
      std::ranges::replace(guard, '\n', ' ');
      out += fmt::format("; {}\n", guard);
    }
    const Instruction& instruction = program.code.instructions[i];
    if (program.code.signature(instruction).result != Type::None)
      out += fmt::format("%{} = ", i);
    out += instruction_text(program.code, instruction) + "\n";
  }
  return out;
}

} // namespace guardjit::ir
