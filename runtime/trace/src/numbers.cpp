#include "numbers.h"

#include <guardjit/detail/floor_division.h>

#include <cmath>
#include <limits>

namespace guardjit::trace {
namespace {

using Int = std::int64_t;

struct Method {
  ShapeOp op;
  std::string_view name;
  /// Of the C++ operator that calls it, if one does.
  std::string_view symbol = {};
};

constexpr Method kMethods[] = {
    {ShapeOp::Neg, "neg", "-"},       {ShapeOp::Abs, "abs"},      {ShapeOp::Floor, "floor"},
    {ShapeOp::Sqrt, "sqrt"},          {ShapeOp::Add, "add", "+"}, {ShapeOp::Sub, "sub", "-"},
    {ShapeOp::Mul, "mul", "*"},       {ShapeOp::Div, "div", "/"}, {ShapeOp::Mod, "mod", "%"},
    {ShapeOp::FloorDiv, "floor_div"}, {ShapeOp::Pow, "pow"},      {ShapeOp::Min, "minimum"},
    {ShapeOp::Max, "maximum"},        {ShapeOp::Eq, "eq", "=="},  {ShapeOp::Ne, "ne", "!="},
    {ShapeOp::Lt, "lt", "<"},         {ShapeOp::Le, "le", "<="},  {ShapeOp::Gt, "gt", ">"},
    {ShapeOp::Ge, "ge", ">="}};

template <class T>
std::optional<Var> compare(ShapeOp op, T a, T b) {
  switch (op) {
    using enum ShapeOp;
  case Min:
    return b < a ? b : a;
  case Max:
    return a < b ? b : a;
  case Eq:
    return a == b;
  case Ne:
    return a != b;
  case Lt:
    return a < b;
  case Le:
    return a <= b;
  case Gt:
    return a > b;
  case Ge:
    return a >= b;
  default:
    return std::nullopt;
  }
}

Computed on_floats(ShapeOp op, double a, double b) {
  switch (op) {
    using enum ShapeOp;
  case Neg:
    return {-a};
  case Abs:
    return {std::abs(a)};
  case Floor:
    return a >= -0x1p63 && a < 0x1p63 ? Computed{Int(std::floor(a))} : Computed{0, false};
  case Sqrt:
    return {std::sqrt(a)};
  case Add:
    return {a + b};
  case Sub:
    return {a - b};
  case Mul:
    return {a * b};
  case Div:
    return {a / b};
  case FloorDiv:
    return {floor_divide(a, b).quotient, false};
  case Mod:
    return {floor_divide(a, b).remainder, false};
  case Pow:
    return {std::pow(a, b), false};
  default:
    return {*compare(op, a, b)};
  }
}

Computed on_ints(ShapeOp op, Int a, Int b) {
  Int result = 0;
  bool wraps = false;
  switch (op) {
    using enum ShapeOp;
  case Neg:
    return on_ints(Sub, 0, a);
  case Abs:
    return a < 0 ? on_ints(Neg, a, a) : Computed{a};
  case Floor:
    return {a};
  case Add:
    wraps = __builtin_add_overflow(a, b, &result);
    break;
  case Sub:
    wraps = __builtin_sub_overflow(a, b, &result);
    break;
  case Mul:
    wraps = __builtin_mul_overflow(a, b, &result);
    break;
  case FloorDiv:
    // Dividing by -1 may wrap, which the product reports.
    return b == -1 ? on_ints(Mul, a, b) : Computed{floor_divide(a, b).quotient};
  case Mod:
    return {floor_divide(a, b).remainder};
  default:
    return {*compare(op, a, b)};
  }
  return {result, !wraps};
}

bool is_exact_as_float(const Var& number) {
  constexpr Int kLimit = Int(1) << std::numeric_limits<double>::digits;
  return number.kind() == Kind::Float || (number.as_int() >= -kLimit && number.as_int() <= kLimit);
}

} // namespace

Computed compute(ShapeOp op, const Var& a, const Var& b) {
  using enum ShapeOp;
  if (a.kind() != Kind::Float && b.kind() != Kind::Float && op != Div && op != Sqrt && op != Pow)
    return on_ints(op, a.as_int(), b.as_int());
  Computed result = on_floats(op, a.as_float(), b.as_float());
  result.is_guardable &= is_exact_as_float(a) && is_exact_as_float(b);
  return result;
}

std::string_view method_name(ShapeOp op) {
  for (const Method& method : kMethods)
    if (method.op == op)
      return method.name;
  return {};
}

std::string spelling(std::string_view name) {
  for (const Method& method : kMethods)
    if (method.name == name && !method.symbol.empty())
      return "operator" + std::string(method.symbol);
  return std::string(name);
}

} // namespace guardjit::trace
