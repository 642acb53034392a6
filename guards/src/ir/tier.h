#pragma once

#include <guardjit/ir/passes.h>

#include <algorithm>
#include <span>

namespace guardjit::ir {

/// Where a guard goes in a check. Host code goes late even if it is suspect, because it may count
/// on every other guard having passed. Plain stores go after it, so that the addresses which they
/// hand out are still good at the end.
enum class Tier : std::uint8_t { Suspect, Plain, Runs, RunsAndStores, Stores };
inline constexpr std::size_t kTierCount = 5;

inline bool is_suspect(const Guard& guard, const Suspects& suspects) {
  return !suspects.empty() && std::ranges::any_of(guard.sources(), [&](const Source& source) {
    return suspects.contains(source);
  });
}

/// The tier of the guard whose instructions lie from `begin` to `end`.
inline Tier tier_of(const Code& code, std::size_t begin, std::size_t end, bool is_suspect) {
  bool runs = false, stores = false;
  for (const Instruction& instruction : std::span(code.instructions).subspan(begin, end - begin)) {
    runs |= code.signature(instruction).effect == Effect::Runs;
    stores |= instruction.op == Op::Store;
  }
  if (runs)
    return stores ? Tier::RunsAndStores : Tier::Runs;
  return stores ? Tier::Stores : is_suspect ? Tier::Suspect : Tier::Plain;
}

} // namespace guardjit::ir
