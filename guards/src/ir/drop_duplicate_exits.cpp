// Values never change, so an exit that was not taken once is never taken again.

#include <guardjit/ir/passes.h>

#include "rewriter.h"

namespace guardjit::ir {
namespace {

bool is_never_taken(const Program& program, const Instruction& exit) {
  const auto [a, b, unused] = exit.operands;
  if (a.is_value() || b.is_value())
    return a == b;
  return exit.op == Op::Expect ? program.constant(a) == program.constant(b)
                               : program.constant(a) != 0;
}

} // namespace

void drop_duplicate_exits(Program& program) {
  std::unordered_set<InstructionKey, InstructionKey::Hash> passed;
  Rewriter rewriter(program);
  for (std::size_t i = 0; i < rewriter.size(); ++i) {
    const Instruction instruction = rewriter[i];
    if (program.code.signature(instruction).effect != Effect::Exits ||
        (!is_never_taken(program, instruction) && passed.emplace(program, instruction).second))
      rewriter.keep(i);
  }
}

} // namespace guardjit::ir
