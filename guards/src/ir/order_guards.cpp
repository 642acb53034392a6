// Assumes that each guard's instructions are adjacent, and use no result of a later tier.
// Guards of one tier keep their order, which lowering has already made cheapest first. No guard
// leaves its group.

#include "groups.h"
#include "rewriter.h"
#include "tier.h"

#include <algorithm>

namespace guardjit::ir {

void order_guards(Program& program, const Suspects& suspects) {
  order_guards(program, suspects, {});
}

void order_guards(Program& program, const Suspects& suspects, Groups groups) {
  struct Block {
    std::size_t begin, end;
    std::pair<std::uint32_t, Tier> rank;
  };
  std::vector<Block> blocks;
  for (std::size_t begin = 0, end = 0; begin < program.origins.size(); begin = end) {
    while (end < program.origins.size() &&
           program.origins[end].guard == program.origins[begin].guard)
      ++end;
    const bool suspect = program.guards && is_suspect(program.guard(ValueId(begin)), suspects);
    const Tier tier = tier_of(program.code, begin, end, suspect);
    blocks.push_back({begin, end, {groups.of(program.origins[begin]), tier}});
  }
  if (std::ranges::is_sorted(blocks, {}, &Block::rank))
    return;
  std::ranges::stable_sort(blocks, {}, &Block::rank);

  Rewriter rewriter(program);
  for (const Block& block : blocks)
    for (std::size_t i = block.begin; i < block.end; ++i)
      rewriter.keep(i);
}

} // namespace guardjit::ir
