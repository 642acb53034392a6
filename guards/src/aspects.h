#pragma once

#include <guardjit/ir/program.h>

/// The exits that explain() describes from their guard's readings.
namespace guardjit::aspects {

inline constexpr ir::Aspect kFalse{"false"};
inline constexpr ir::Aspect kUndefined{"undefined"};
inline constexpr ir::Aspect kAliased = ir::leaf("two of them are the same object");

} // namespace guardjit::aspects
