#pragma once

#include <guardjit/ir/repeats.h>

#include <algorithm>
#include <span>

namespace guardjit::orc {

/// LLVM's backend is worse than linear in the length of a function, so long code is cut into
/// pieces that are functions of their own. Returns the index at which each piece ends.
inline std::vector<std::size_t> cut_into_pieces(const ir::Code& code,
                                                std::span<const ir::Repeat> repeats) {
  constexpr std::size_t kPieceLength = 768;
  std::vector<std::size_t> ends;
  for (std::size_t at = 0, length = 0; at < code.instructions.size();) {
    if (length >= kPieceLength) {
      ends.push_back(at);
      length = 0;
    }
    const bool is_loop = !repeats.empty() && repeats.front().start == at;
    length += is_loop ? repeats.front().period : 1;
    at = is_loop ? repeats.front().end() : at + 1;
    repeats = repeats.subspan(is_loop);
  }
  ends.push_back(code.instructions.size());
  return ends;
}

/// Code that is mostly calls gains little from optimising, which takes several times as long.
inline bool is_mostly_calls(const ir::Code& code, std::size_t begin, std::size_t end) {
  const auto piece = std::span(code.instructions).subspan(begin, end - begin);
  return std::ranges::count(piece, ir::Op::Call, &ir::Instruction::op) * 8 > std::ssize(piece);
}

} // namespace guardjit::orc
