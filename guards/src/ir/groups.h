#pragma once

#include <guardjit/ir/passes.h>

#include <span>

namespace guardjit::ir {

/// The side exit of each guard of a program. With no table, they all have the first.
struct Groups {
  std::span<const std::uint32_t> of_guard;

  std::uint32_t of(const Origin& origin) const {
    return of_guard.empty() ? 0 : of_guard[origin.guard];
  }
};

// These forms also keep the first group that fails. The other passes do so as they are, because
// they move nothing and keep the first of two equal exits.

void order_guards(Program& program, const Suspects& suspects, Groups groups);
void share_values(Program& program, Groups groups);
void optimize(Program& program, const Suspects& suspects, Groups groups);

} // namespace guardjit::ir
