// Arithmetic in the check IR is total, so each number travels with a flag that says when it is
// undefined. One exit at the end tests both, and `or` can mask a flag that Python would not raise.

#include "lower_shape.h"

#include "aspects.h"
#include "ir/builtins.h"

#include <bit>
#include <limits>

namespace guardjit {
namespace {

using ir::Op;
using ir::Operand;
namespace builtins = ir::builtins;

struct Number {
  Operand value;
  bool is_float = false;
  /// No operand where the number is always defined.
  Operand undefined = {};
};

constexpr Operand kZero = Operand::literal(0);
constexpr Operand kOne = Operand::literal(1);

/// For a literal power of two, the bits below it. Python's remainder is those, whatever the sign.
std::optional<std::int64_t> low_bits(const ShapeExpr& divisor) {
  const auto* n =
      divisor.op() == ShapeOp::Literal ? divisor.value().get_if<std::int64_t>() : nullptr;
  return n && *n > 0 && std::has_single_bit(std::uint64_t(*n)) ? std::optional(*n - 1)
                                                               : std::nullopt;
}

class ShapeLowering {
public:
  ShapeLowering(const Host& host, const GuardsSet& all, ir::Builder& out)
      : host_(host), all_(all), out_(out) {}

  Number lower(const ShapeExpr& expr) {
    boost::container::small_vector<Number, 3> operands;
    for (const ShapeExpr& operand : expr.operands())
      operands.push_back(lower(operand));
    const bool is_float = expr.type() == NumberType::Float;
    if (expr.op() == ShapeOp::Read)
      return {out_.note_reading(host_.lower_number(expr.source(), expr.type(), all_, out_)),
              is_float};
    if (expr.op() == ShapeOp::Literal)
      return {literal(expr.value()), is_float};
    return apply(expr, operands.front(), operands.back(), operands[operands.size() / 2]);
  }

  Operand truth(const Number& x) {
    return x.is_float ? negation(out_.emit(Op::FEq, x.value, float_zero()))
                      : out_.emit(Op::Ne, x.value, kZero);
  }

private:
  /// `a` and `b` are the first and last operands; only Where has one in the `middle`.
  Number apply(const ShapeExpr& expr, const Number& a, const Number& b, const Number& middle) {
    const bool floats = a.is_float || b.is_float;
    switch (expr.op()) {
      using enum ShapeOp;
    case Literal:
    case Read:
      break;
    case Neg:
      return negated(a);
    case Abs:
      return floats ? float_call(builtins::kAbs, a, a) : choose(less(a, {kZero}), negated(a), a);
    case Not:
      return {negation(truth(a)), false, a.undefined};
    case ToFloat:
      return to_float(a);
    case Floor:
      return rounded(builtins::kFloor, a);
    case Ceil:
      return rounded(builtins::kCeil, a);
    case Trunc:
      return rounded(builtins::kTrunc, a);
    case Round:
      return rounded(builtins::kRound, a);
    case Sqrt:
      return undefined_if(float_call(builtins::kSqrt, a, a),
                          out_.emit(Op::FLt, to_float(a).value, float_zero()));
    case Add:
      return floats ? float_op(Op::FAdd, a, b) : checked(Op::Add, Op::AddOverflows, a, b);
    case Sub:
      return floats ? float_op(Op::FSub, a, b) : checked(Op::Sub, Op::SubOverflows, a, b);
    case Mul:
      return floats ? float_op(Op::FMul, a, b) : checked(Op::Mul, Op::MulOverflows, a, b);
    case Div:
      // Python divides two integers without rounding them first.
      return by_nonzero(floats ? float_op(Op::FDiv, a, b) : float_op(Op::FDiv, exact(a), exact(b)),
                        b);
    case FloorDiv:
      return by_nonzero(floats ? float_call(builtins::kFloorDiv, a, b) : int_floor_div(a, b), b);
    case Mod:
      // Alignment is the commonest use, and a division takes tens of cycles.
      if (const auto mask = floats ? std::nullopt : low_bits(expr.operands().back()))
        return int_op(Op::And, a, {out_.constant(*mask)});
      return by_nonzero(floats ? float_call(builtins::kMod, a, b) : int_op(Op::Mod, a, b), b);
    case Pow:
      return floats ? power(builtins::kPow, builtins::kPowFails, to_float(a), to_float(b))
                    : power(builtins::kIntPow, builtins::kIntPowFails, a, b);
    case Min:
      return choose(less(b, a), b, a);
    case Max:
      return choose(less(a, b), b, a);
    case Eq:
      return compare(Op::Eq, Op::FEq, a, b);
    case Ne: {
      const Number equal = compare(Op::Eq, Op::FEq, a, b);
      return {negation(equal.value), false, equal.undefined};
    }
    case Lt:
      return less(a, b);
    case Le:
      return compare(Op::Le, Op::FLe, a, b);
    case Gt:
      return less(b, a);
    case Ge:
      return compare(Op::Le, Op::FLe, b, a);
    case And:
      return choose(a, {truth(b), false, b.undefined}, {kZero});
    case Or:
      return choose(a, {kOne}, {truth(b), false, b.undefined});
    case Where:
      return choose(a, middle, b);
    }
    return a;
  }

  Operand literal(const Constant& value) {
    if (const auto* number = value.get_if<double>())
      return out_.constant(*number);
    if (const auto* flag = value.get_if<bool>())
      return out_.constant(*flag);
    return out_.constant(*value.get_if<std::int64_t>());
  }

  Operand float_zero() { return out_.constant(0.0); }
  Operand negation(Operand condition) { return out_.emit(Op::Eq, condition, kZero); }
  Operand either(Operand a, Operand b) { return a && b ? out_.emit(Op::Or, a, b) : a ? a : b; }

  Number undefined_if(const Number& x, Operand condition) {
    return {x.value, x.is_float, either(x.undefined, condition)};
  }

  Number by_nonzero(const Number& quotient, const Number& divisor) {
    return undefined_if(quotient, negation(truth(divisor)));
  }

  Number to_float(const Number& x) {
    return x.is_float ? x : Number{out_.emit(Op::ToFloat, x.value), true, x.undefined};
  }

  /// As a float, undefined where the conversion could round.
  Number exact(const Number& x) {
    if (x.is_float)
      return x;
    constexpr std::int64_t kLimit = std::int64_t(1) << std::numeric_limits<double>::digits;
    const Operand shifted = out_.emit(Op::Add, x.value, out_.literal(kLimit));
    return undefined_if(to_float(x), out_.emit(Op::Below, out_.literal(2 * kLimit), shifted));
  }

  Number int_op(Op op, const Number& a, const Number& b) {
    return {out_.emit(op, a.value, b.value), false, either(a.undefined, b.undefined)};
  }

  Number checked(Op op, Op overflows, const Number& a, const Number& b) {
    return undefined_if(int_op(op, a, b), out_.emit(overflows, a.value, b.value));
  }

  Number int_floor_div(const Number& a, const Number& b) {
    const Operand lowest = out_.literal(std::numeric_limits<std::int64_t>::min());
    const Operand a_is_lowest = out_.emit(Op::Eq, a.value, lowest);
    const Operand b_is_minus_one = out_.emit(Op::Eq, b.value, Operand::literal(-1));
    return undefined_if(int_op(Op::FloorDiv, a, b),
                        out_.emit(Op::And, a_is_lowest, b_is_minus_one));
  }

  Number float_op(Op op, const Number& a, const Number& b) {
    const Number x = to_float(a);
    const Number y = to_float(b);
    return {out_.emit(op, x.value, y.value), true, either(x.undefined, y.undefined)};
  }

  /// A function of one float takes `a` alone.
  Number float_call(const ir::HostFunction& function, const Number& a, const Number& b) {
    const Number x = to_float(a);
    if (function.signature.operands[1] == ir::Type::None)
      return {out_.call(function, x.value), true, x.undefined};
    const Number y = to_float(b);
    return {out_.call(function, x.value, y.value), true, either(x.undefined, y.undefined)};
  }

  Number negated(const Number& x) {
    return x.is_float ? float_op(Op::FSub, {out_.constant(-0.0), true}, x)
                      : checked(Op::Sub, Op::SubOverflows, {kZero}, x);
  }

  Number rounded(const ir::HostFunction& rounding, const Number& x) {
    if (!x.is_float)
      return x;
    const Operand whole = out_.call(rounding, x.value);
    const Operand too_large = negation(out_.call(builtins::kFitsInt, whole));
    return {out_.call(builtins::kToInt, whole), false, either(x.undefined, too_large)};
  }

  Number power(const ir::HostFunction& value, const ir::HostFunction& fails, const Number& a,
               const Number& b) {
    const Number result{out_.call(value, a.value, b.value), a.is_float,
                        either(a.undefined, b.undefined)};
    return undefined_if(result, out_.call(fails, a.value, b.value));
  }

  Number compare(Op on_ints, Op on_floats, const Number& a, const Number& b) {
    if (!a.is_float && !b.is_float)
      return int_op(on_ints, a, b);
    const Number x = exact(a);
    return int_op(on_floats, x, exact(b));
  }

  Number less(const Number& a, const Number& b) { return compare(Op::Lt, Op::FLt, a, b); }

  /// Undefined if the condition is, or the side that it picks.
  Number choose(const Number& condition, Number yes, Number no) {
    const bool floats = yes.is_float || no.is_float;
    if (floats) {
      yes = exact(yes);
      no = exact(no);
    }
    const Operand picked = truth(condition);
    Operand undefined;
    if (yes.undefined || no.undefined)
      undefined = out_.emit(Op::Select, picked, yes.undefined ? yes.undefined : kZero,
                            no.undefined ? no.undefined : kZero);
    return {out_.emit(floats ? Op::FSelect : Op::Select, picked, yes.value, no.value), floats,
            either(condition.undefined, undefined)};
  }

  const Host& host_;
  const GuardsSet& all_;
  ir::Builder& out_;
};

} // namespace

void lower_shape(const ShapeExpr& condition, const Host& host, const GuardsSet& all,
                 ir::Builder& out) {
  ShapeLowering lowering(host, all, out);
  const Number result = lowering.lower(condition);
  out.blame({});
  if (result.undefined)
    out.expect(result.undefined, kZero, &aspects::kUndefined);
  out.require(condition.type() == NumberType::Bool ? result.value : lowering.truth(result),
              &aspects::kFalse);
}

} // namespace guardjit
