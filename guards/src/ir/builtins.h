#pragma once

#include <guardjit/ir/code.h>

#include <span>

/// Operations too rare for an op. Both engines call the same functions, which are all total.
namespace guardjit::ir::builtins {

// On floats, with Python's rounding.
extern const HostFunction kAbs, kSqrt, kFloor, kCeil, kTrunc, kRound, kFloorDiv, kMod;
/// kToInt gives zero unless kFitsInt.
extern const HostFunction kFitsInt, kToInt;
/// A power means nothing where its "fails" twin is true.
extern const HostFunction kPow, kPowFails, kIntPow, kIntPowFails;
/// Of a list and its length. It reorders the list.
extern const HostFunction kDistinct;
/// The same, with a sorted std::vector<Word> of further words that are known to differ.
extern const HostFunction kDistinctFrom;

std::span<const HostFunction* const> all();

} // namespace guardjit::ir::builtins
