// Also drops the functions that nothing calls, which would keep equal code apart.

#include <guardjit/ir/passes.h>

namespace guardjit::ir {

void pack_pool(Program& program) {
  const auto pool = std::exchange(program.pool, {});
  const auto functions = std::exchange(program.code.functions, {});
  for (Instruction& instruction : program.code.instructions) {
    if (instruction.op == Op::Call)
      instruction.immediate = program.code.declare(*functions[instruction.immediate]);
    for (Operand& operand : instruction.operands) {
      if (operand.kind() == Operand::Kind::Pool) {
        program.pool.push_back(pool[operand.index()]);
        operand = Operand::pool(program.pool.size() - 1);
      }
    }
  }
}

} // namespace guardjit::ir
