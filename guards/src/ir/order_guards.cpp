// Assumes that each guard's instructions are adjacent, and use no result of a later tier.
// Guards of one tier keep their order, which lowering has already made cheapest first.

#include <guardjit/ir/passes.h>

#include "rewriter.h"
#include "tier.h"

#include <algorithm>

namespace guardjit::ir {

void order_guards(Program& program, const Suspects& suspects) {
  struct Block {
    std::size_t begin, end;
    Tier tier;
  };
  std::vector<Block> blocks;
  for (std::size_t begin = 0, end = 0; begin < program.origins.size(); begin = end) {
    while (end < program.origins.size() &&
           program.origins[end].guard == program.origins[begin].guard)
      ++end;
    const bool suspect = program.guards && is_suspect(program.guard(ValueId(begin)), suspects);
    blocks.push_back({begin, end, tier_of(program.code, begin, end, suspect)});
  }
  if (std::ranges::is_sorted(blocks, {}, &Block::tier))
    return;
  std::ranges::stable_sort(blocks, {}, &Block::tier);

  Rewriter rewriter(program);
  for (const Block& block : blocks)
    for (std::size_t i = block.begin; i < block.end; ++i)
      rewriter.keep(i);
}

} // namespace guardjit::ir
