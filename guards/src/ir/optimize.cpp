#include <guardjit/ir/passes.h>

#include <guardjit/ir/verifier.h>

#include <cassert>

namespace guardjit::ir {

void optimize(Program& program, const Suspects& suspects) {
  order_guards(program, suspects);
  assert(verify(program));
  for (const auto pass : {share_values, drop_duplicate_exits, drop_dead_values, pack_pool}) {
    pass(program);
    assert(verify(program));
  }
  program.code.instructions.shrink_to_fit();
  program.origins.shrink_to_fit();
  program.pool.shrink_to_fit();
}

} // namespace guardjit::ir
