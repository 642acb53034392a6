// Keeps exits, stores, calls that Run, and whatever they use.

#include <guardjit/ir/passes.h>

#include "rewriter.h"

namespace guardjit::ir {

void drop_dead_values(Program& program) {
  const auto& instructions = program.code.instructions;
  std::vector<bool> live(instructions.size());
  for (std::size_t i = instructions.size(); i-- > 0;) {
    const Instruction& instruction = instructions[i];
    const Effect effect = program.code.signature(instruction).effect;
    // Every use of a list comes after its puts, so its fate is known by now.
    if (effect == Effect::Exits || effect == Effect::Runs || instruction.op == Op::Store ||
        (instruction.op == Op::Put && live[instruction.operands[0].index()]))
      live[i] = true;
    for (const Operand operand : instruction.operands)
      if (live[i] && operand.is_value())
        live[operand.index()] = true;
  }

  Rewriter rewriter(program);
  for (std::size_t i = 0; i < rewriter.size(); ++i)
    if (live[i])
      rewriter.keep(i);
}

} // namespace guardjit::ir
