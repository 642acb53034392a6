// Values never change, so an exit that was not taken once is never taken again.

#include <guardjit/ir/passes.h>

#include "rewriter.h"

#include <guardjit/ir/flat_map.h>

namespace guardjit::ir {
namespace {

bool is_never_taken(const Program& program, const Instruction& exit) {
  const auto [a, b, unused] = exit.operands;
  if (a.is_value() || b.is_value())
    return a == b;
  return exit.op == Op::Expect ? program.constant(a) == program.constant(b)
                               : program.constant(a) != 0;
}

void stand_in(Origin& kept, const Origin& dropped) {
  kept.protects |= dropped.protects;
  if (!dropped.source)
    return;
  kept.steps_up += !kept.source && !kept.is_shared();
  while (kept.scope() && !(dropped.scope() && dropped.scope().is_from(kept.scope())))
    ++kept.steps_up;
}

} // namespace

void drop_duplicate_exits(Program& program) {
  FlatMap<InstructionKey, std::size_t, InstructionKey::Hash> passed;
  Rewriter rewriter(program);
  for (std::size_t i = 0; i < rewriter.size(); ++i) {
    const Instruction instruction = rewriter[i];
    if (program.code.signature(instruction).effect != Effect::Exits) {
      rewriter.keep(i);
    } else if (!is_never_taken(program, instruction)) {
      const auto [first, is_new] =
          passed.insert(InstructionKey(program, instruction), program.origins.size());
      if (is_new)
        rewriter.keep(i);
      else
        stand_in(program.origins[first], rewriter.origin(i));
    }
  }
}

} // namespace guardjit::ir
