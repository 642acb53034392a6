#include "groups.h"

#include <guardjit/ir/verifier.h>

#include <cassert>

namespace guardjit::ir {

void optimize(Program& program, const Suspects& suspects) { optimize(program, suspects, {}); }

void optimize(Program& program, const Suspects& suspects, Groups groups) {
  order_guards(program, suspects, groups);
  assert(verify(program));
  share_values(program, groups);
  assert(verify(program));
  for (const auto pass : {drop_duplicate_exits, drop_dead_values, pack_pool}) {
    pass(program);
    assert(verify(program));
  }
  program.code.instructions.shrink_to_fit();
  program.origins.shrink_to_fit();
  program.pool.shrink_to_fit();
}

} // namespace guardjit::ir
