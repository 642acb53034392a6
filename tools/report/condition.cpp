#include "condition.h"

#include "scan.h"

#include <guardjit/detail/floor_division.h>

#include <cmath>
#include <cstdint>
#include <limits>
#include <variant>

namespace guardjit::tools {
namespace {

using std::string_view;

using Int = std::int64_t;
/// Integers are kept apart from floats, which would round those past 2^53.
using Number = std::variant<Int, double>;
/// Holds any sum or product of two Ints.
using Wide = __int128;

constexpr Number kUnknown = std::numeric_limits<double>::quiet_NaN();

double real(Number number) {
  return std::visit([](auto value) { return double(value); }, number);
}
bool is_unknown(Number number) { return std::isnan(real(number)); }

Number parse_number(string_view text) {
  if (const auto whole = to_number<Int>(text))
    return *whole;
  return to_number<double>(text).value_or(real(kUnknown));
}

/// Applies `Function` to two integers exactly, and to any other pair as floats.
template <class Function>
Number compute(Number a, Number b) {
  if (!std::holds_alternative<Int>(a) || !std::holds_alternative<Int>(b))
    return double(Function()(real(a), real(b)));
  const Wide result = Function()(Wide(std::get<Int>(a)), Wide(std::get<Int>(b)));
  return result == Int(result) ? Int(result) : kUnknown;
}

Division<Number> divide(Number a, Number b) {
  const auto in = [](auto x, auto y) {
    const auto [quotient, remainder] = floor_divide(x, y);
    return y == 0 ? Division{kUnknown, kUnknown} : Division<Number>{quotient, remainder};
  };
  const Int *x = std::get_if<Int>(&a), *y = std::get_if<Int>(&b);
  return x && y ? in(*x, *y) : in(real(a), real(b));
}

/// A power of integers is unknown where a float might have rounded it.
Number power(Number a, Number b) {
  const double result = std::pow(real(a), real(b));
  if (!std::holds_alternative<Int>(a) || !std::holds_alternative<Int>(b) || real(b) < 0)
    return result;
  return std::abs(result) < 0x1p53 ? Int(result) : kUnknown;
}

enum Level : std::uint8_t { kOr, kAnd, kNot, kComparison, kSum, kProduct, kSign, kPower };

struct Operator {
  string_view text;
  Level level;
  Number (*apply)(Number, Number);
};

// A longer spelling comes before its prefixes.
constexpr Operator kOperators[] = {
    {"or ", kOr, [](Number a, Number b) { return real(a) != 0 ? a : b; }},
    {"and ", kAnd, [](Number a, Number b) { return real(a) != 0 ? b : a; }},
    {"==", kComparison, compute<std::equal_to<>>},
    {"!=", kComparison, compute<std::not_equal_to<>>},
    {"<=", kComparison, compute<std::less_equal<>>},
    {">=", kComparison, compute<std::greater_equal<>>},
    {"<", kComparison, compute<std::less<>>},
    {">", kComparison, compute<std::greater<>>},
    {"+", kSum, compute<std::plus<>>},
    {"-", kSum, compute<std::minus<>>},
    {"**", kPower, power},
    {"*", kProduct, compute<std::multiplies<>>},
    {"//", kProduct, [](Number a, Number b) { return divide(a, b).quotient; }},
    {"/", kProduct, [](Number a, Number b) { return Number(real(a) / real(b)); }},
    {"%", kProduct, [](Number a, Number b) { return divide(a, b).remainder; }},
};

class Evaluator {
public:
  Evaluator(string_view text, const Lookup& lookup) : rest_(text), lookup_(lookup) {}

  bool is_false() { return real(expression(kOr, 0)) == 0 && rest_.empty(); }

private:
  bool next_is(string_view token) { return eat(rest_ = trimmed(rest_), token); }

  const Operator* take_operator(int least) {
    rest_ = trimmed(rest_);
    for (const Operator& op : kOperators)
      if (rest_.starts_with(op.text))
        return op.level >= least && eat(rest_, op.text) ? &op : nullptr;
    return nullptr;
  }

  Number expression(int least, int depth) {
    if (depth > 50)
      return kUnknown;
    Number value = operand(depth + 1);
    // In a < b < c, b is compared again.
    std::optional<Number> compared;
    while (const Operator* op = take_operator(least)) {
      const Number right = expression(op->level == kPower ? kSign : op->level + 1, depth + 1);
      const bool is_chained = compared && op->level == kComparison;
      const Number left = is_chained ? *compared : value;
      const Number result =
          is_unknown(left) || is_unknown(right) ? kUnknown : op->apply(left, right);
      value = is_chained ? compute<std::multiplies<>>(value, result) : result;
      compared = op->level == kComparison ? std::optional(right) : std::nullopt;
    }
    return value;
  }

  Number closed(Number value) { return next_is(")") ? value : kUnknown; }

  Number operand(int depth) {
    const auto negated = [](Number value) { return compute<std::minus<>>(Int(0), value); };
    if (next_is("not ")) {
      const Number value = expression(kNot, depth);
      return is_unknown(value) ? value : Int(real(value) == 0);
    }
    if (next_is("-"))
      return negated(expression(kSign, depth));
    if (next_is("("))
      return closed(expression(kOr, depth));
    if (next_is("abs(")) {
      const Number value = expression(kOr, depth);
      return closed(real(value) < 0 ? negated(value) : value);
    }
    if (const bool is_max = next_is("max("); is_max || next_is("min(")) {
      const auto beats = is_max ? compute<std::greater<>> : compute<std::less<>>;
      Number best = expression(kOr, depth);
      while (next_is(","))
        if (const Number next = expression(kOr, depth);
            is_unknown(next) || real(beats(next, best)) != 0)
          best = next;
      return closed(best);
    }
    return atom();
  }

  Number atom() {
    if (const string_view start = rest_; take_number<double>(rest_))
      return parse_number(start.substr(0, start.size() - rest_.size()));
    const auto ends_source = [](string_view rest) {
      return contains(" +-*/%<>=!,)", rest.substr(0, 1));
    };
    const string_view source = rest_.substr(0, find_outermost(rest_, ends_source));
    rest_.remove_prefix(source.size());
    return parse_number(lookup_(source));
  }

  string_view rest_;
  const Lookup& lookup_;
};

} // namespace

bool is_false(string_view condition, const Lookup& lookup) {
  return Evaluator(condition, lookup).is_false();
}

} // namespace guardjit::tools
