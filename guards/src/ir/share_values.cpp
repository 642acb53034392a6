// Replaces an instruction by an equal earlier one, so nothing moves above the checks that protect
// it. A call that Runs may change any memory: reads and borrowed addresses are not shared across
// one. The call itself is shared even so, once the path to its arguments is the same, but only
// within a group: the guards of one group promise nothing about what another reads.

#include "groups.h"
#include "rewriter.h"

#include <guardjit/ir/flat_map.h>

namespace guardjit::ir {

void share_values(Program& program) { share_values(program, {}); }

void share_values(Program& program, Groups groups) {
  struct Computed {
    /// The first result of this computation, which names it across calls.
    Operand first;
    Operand latest;
  };
  FlatMap<InstructionKey, Computed, InstructionKey::Hash> computed;
  std::vector<Operand> names;
  std::size_t after_last_run = 0;

  Rewriter rewriter(program);
  const auto still_good = [&](Operand earlier, const Instruction& instruction, std::size_t index) {
    const Signature& signature = program.code.signature(instruction);
    if (signature.effect == Effect::Runs)
      return groups.of(program.origins[earlier.index()]) == groups.of(rewriter.origin(index));
    const bool timeless = signature.effect == Effect::Pure && signature.result != Type::Borrowed;
    return (timeless || earlier.index() >= after_last_run) &&
           InstructionKey(program, program.code.instructions[earlier.index()]) ==
               InstructionKey(program, instruction);
  };

  for (std::size_t i = 0; i < rewriter.size(); ++i) {
    const Instruction instruction = rewriter[i];
    const Effect effect = program.code.signature(instruction).effect;
    if (effect == Effect::Exits || effect == Effect::Writes) {
      names.push_back(rewriter.keep(i));
      continue;
    }
    Instruction named = instruction;
    for (Operand& operand : named.operands)
      if (operand.is_value())
        operand = names[operand.index()];

    Computed& known = computed[InstructionKey(program, named)];
    if (known.latest && still_good(known.latest, instruction, i)) {
      rewriter.replace(i, known.latest);
      continue;
    }
    known.latest = rewriter.keep(i);
    known.first = known.first ? known.first : known.latest;
    names.push_back(known.first);
    if (effect == Effect::Runs)
      after_last_run = names.size();
  }
}

} // namespace guardjit::ir
