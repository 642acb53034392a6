#pragma once

#include <guardjit/source.h>

#include <concepts>
#include <memory>
#include <span>

namespace guardjit {

// name, arity, how it is written
#define GUARDJIT_SHAPE_OPS(OP)                                                                     \
  OP(Literal, 0, "")                                                                               \
  OP(Read, 0, "")                                                                                  \
  OP(Neg, 1, "-{}")                                                                                \
  OP(Not, 1, "not {}")                                                                             \
  OP(Abs, 1, "abs({})")                                                                            \
  OP(ToFloat, 1, "float({})")                                                                      \
  OP(Floor, 1, "floor({})")                                                                        \
  OP(Ceil, 1, "ceil({})")                                                                          \
  OP(Trunc, 1, "trunc({})")                                                                        \
  OP(Round, 1, "round({})")                                                                        \
  OP(Sqrt, 1, "sqrt({})")                                                                          \
  OP(Add, 2, "{} + {}")                                                                            \
  OP(Sub, 2, "{} - {}")                                                                            \
  OP(Mul, 2, "{} * {}")                                                                            \
  OP(Div, 2, "{} / {}")                                                                            \
  OP(FloorDiv, 2, "{} // {}")                                                                      \
  OP(Mod, 2, "{} % {}")                                                                            \
  OP(Pow, 2, "{} ** {}")                                                                           \
  OP(Min, 2, "min({}, {})")                                                                        \
  OP(Max, 2, "max({}, {})")                                                                        \
  OP(Eq, 2, "{} == {}")                                                                            \
  OP(Ne, 2, "{} != {}")                                                                            \
  OP(Lt, 2, "{} < {}")                                                                             \
  OP(Le, 2, "{} <= {}")                                                                            \
  OP(Gt, 2, "{} > {}")                                                                             \
  OP(Ge, 2, "{} >= {}")                                                                            \
  OP(And, 2, "{} and {}")                                                                          \
  OP(Or, 2, "{} or {}")                                                                            \
  OP(Where, 3, "{1} if {0} else {2}")

enum class ShapeOp : std::uint8_t {
#define OP(name, arity, pattern) name,
  GUARDJIT_SHAPE_OPS(OP)
#undef OP
};

enum class NumberType : std::uint8_t { Bool, Int, Float };

/// An immutable tree of arithmetic on sizes and other numbers, with Python's rounding.
///
/// Integers have 64 bits. An expression is undefined, and its guard fails, where Python would
/// raise, need a larger integer, or leave the type that type() gives. `and`, `or` and `where`
/// ignore an undefined operand that Python would not evaluate. `and`, `or` and `not` give Bool;
/// `min`, `max` and `where` give Float if either side is.
///
/// An integer of magnitude past 2^53 is also undefined where Python would not round it: when it
/// meets a float in a comparison, `min`, `max` or `where`, and on either side of int / int.
class ShapeExpr {
public:
  /// Larger expressions throw Error.
  static constexpr std::uint32_t kMaxDepth = 1024;
  static constexpr std::uint32_t kMaxNodes = 1 << 18;

  template <std::integral T>
  ShapeExpr(T value) : ShapeExpr(literal(Constant(value))) {}
  ShapeExpr(double value) : ShapeExpr(literal(Constant(value))) {}
  /// The guard fails unless the source holds exactly this type of number.
  ShapeExpr(const Source& source, NumberType type = NumberType::Int);
  /// Throws Error if `op` takes another number of operands.
  static ShapeExpr apply(ShapeOp op, std::vector<ShapeExpr> operands);

  ShapeOp op() const;
  NumberType type() const;
  std::span<const ShapeExpr> operands() const;
  /// Of a Literal.
  const Constant& value() const;
  /// Of a Read.
  const Source& source() const;
  /// Appends every source read, left to right.
  void collect_sources(Sources& out) const;

  std::string text() const;
  std::size_t hash() const;
  /// Structural equality; `==` builds an expression.
  bool same_as(const ShapeExpr& other) const;

#define GUARDJIT_BINARY(function, name)                                                            \
  friend ShapeExpr function(const ShapeExpr& a, const ShapeExpr& b) {                              \
    return apply(ShapeOp::name, {a, b});                                                           \
  }
  GUARDJIT_BINARY(operator+, Add)
  GUARDJIT_BINARY(operator-, Sub)
  GUARDJIT_BINARY(operator*, Mul)
  GUARDJIT_BINARY(operator/, Div)
  GUARDJIT_BINARY(operator%, Mod)
  GUARDJIT_BINARY(operator==, Eq)
  GUARDJIT_BINARY(operator!=, Ne)
  GUARDJIT_BINARY(operator<, Lt)
  GUARDJIT_BINARY(operator<=, Le)
  GUARDJIT_BINARY(operator>, Gt)
  GUARDJIT_BINARY(operator>=, Ge)
  GUARDJIT_BINARY(operator&&, And)
  GUARDJIT_BINARY(operator||, Or)
  GUARDJIT_BINARY(floor_div, FloorDiv)
  GUARDJIT_BINARY(pow, Pow)
  GUARDJIT_BINARY(min, Min)
  GUARDJIT_BINARY(max, Max)
#undef GUARDJIT_BINARY
  friend ShapeExpr operator-(const ShapeExpr& a) { return apply(ShapeOp::Neg, {a}); }
  friend ShapeExpr operator!(const ShapeExpr& a) { return apply(ShapeOp::Not, {a}); }

private:
  struct Node;
  explicit ShapeExpr(Node node);
  static ShapeExpr literal(Constant value);

  std::shared_ptr<const Node> node_;
};

} // namespace guardjit
