#pragma once

#include <guardjit/ir/code.h>

namespace guardjit::ir {

/// Instructions that can run as a loop: `count` rounds of `period` each, from `start`.
///
/// Rounds have the same ops and calls. A value operand is defined at the same place in its own
/// round, or is one value from before the loop. Offsets, indices, slots and literals may differ.
struct Repeat {
  std::size_t start = 0;
  std::size_t period = 0;
  std::size_t count = 0;

  std::size_t end() const { return start + period * count; }
  bool operator==(const Repeat&) const = default;
};

/// The repeats worth a loop, in order and disjoint. Takes time linear in the code.
std::vector<Repeat> find_repeats(const Code& code);
/// Those among the instructions from `begin` to `end`.
std::vector<Repeat> find_repeats(const Code& code, std::size_t begin, std::size_t end);

} // namespace guardjit::ir
