#pragma once

#include <guardjit/trace/var.h>

namespace guardjit::trace {

struct Computed {
  Var value;
  /// Whether a ShapeExpr is defined for these operands, and gives this value.
  bool is_guardable = true;
};

/// Arithmetic on numbers that are not tracked. It is total. An op of one operand ignores `b`.
Computed compute(ShapeOp op, const Var& a, const Var& b);
/// The method that does this for other values, or nothing if Vars do not have this op.
std::string_view method_name(ShapeOp op);

} // namespace guardjit::trace
