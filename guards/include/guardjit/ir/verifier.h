#pragma once

#include <guardjit/ir/program.h>
#include <guardjit/result.h>

#include <optional>

namespace guardjit::ir {

struct Violation {
  ValueId at;
  std::string message;
};

/// The first instruction that breaks a rule:
///  1. It has the operands that its signature lists, each an earlier result of that type, a slot of
///     the pool, or, where an integer fits, a literal.
///  2. Its immediate is in range.
///  3. A Borrowed address is not used after a call that Runs, directly or through a list. Nor is
///     an integer that was read before such a call made into an address after it.
///  4. Each slot of a list is put once, before the list is used.
///  5. Lists take at most Code::kMaxStackWords.
std::optional<Violation> find_violation(const Program& program);

/// The same, as an error that names the instruction.
Status verify(const Program& program);

} // namespace guardjit::ir
