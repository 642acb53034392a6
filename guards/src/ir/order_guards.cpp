// Assumes that each guard's instructions are adjacent and use no result of another guard.
// Guards of one tier keep their order, which lowering has already made cheapest first.

#include <guardjit/ir/passes.h>

#include "rewriter.h"

#include <algorithm>

namespace guardjit::ir {

void order_guards(Program& program, const Suspects& suspects) {
  struct Block {
    std::size_t begin, end;
    bool stores, runs_host_code, trusted;
  };
  const auto is_suspect = [&](const Source& source) { return suspects.contains(source); };

  std::vector<Block> blocks;
  for (std::size_t i = 0; i < program.origins.size(); ++i) {
    if (i == 0 || program.origins[i].guard != program.origins[i - 1].guard) {
      const bool suspect = program.guards && !suspects.empty() &&
                           std::ranges::any_of(program.guard(ValueId(i)).sources(), is_suspect);
      blocks.push_back({i, i, false, false, !suspect});
    }
    blocks.back().end = i + 1;
    blocks.back().stores |= program.code.instructions[i].op == Op::Store;
    blocks.back().runs_host_code |=
        program.code.signature(program.code.instructions[i]).effect == Effect::Runs;
  }
  // Host code goes late even if suspect: it may count on every other guard having passed. Plain
  // stores go after it, so that the addresses which they hand out are still good at the end.
  std::ranges::stable_sort(blocks, {}, [](const Block& block) {
    return block.runs_host_code ? 2 + block.stores : block.stores ? 4 : int(block.trusted);
  });

  Rewriter rewriter(program);
  for (const Block& block : blocks)
    for (std::size_t i = block.begin; i < block.end; ++i)
      rewriter.keep(i);
}

} // namespace guardjit::ir
