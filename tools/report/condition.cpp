#include "condition.h"

#include "scan.h"

#include <cmath>
#include <cstdint>
#include <limits>

namespace guardjit::tools {
namespace {

using std::string_view;

/// Spreads through arithmetic by itself.
constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();

enum Level : std::uint8_t { kOr, kAnd, kNot, kComparison, kSum, kProduct, kSign, kPower };

struct Operator {
  string_view text;
  Level level;
  double (*apply)(double, double);
};

// A longer spelling comes before its prefixes.
constexpr Operator kOperators[] = {
    {"or ", kOr, [](double a, double b) { return a != 0 ? a : b; }},
    {"and ", kAnd, [](double a, double b) { return a != 0 ? b : a; }},
    {"==", kComparison, [](double a, double b) { return double(a == b); }},
    {"!=", kComparison, [](double a, double b) { return double(a != b); }},
    {"<=", kComparison, [](double a, double b) { return double(a <= b); }},
    {">=", kComparison, [](double a, double b) { return double(a >= b); }},
    {"<", kComparison, [](double a, double b) { return double(a < b); }},
    {">", kComparison, [](double a, double b) { return double(a > b); }},
    {"+", kSum, [](double a, double b) { return a + b; }},
    {"-", kSum, [](double a, double b) { return a - b; }},
    {"**", kPower, [](double a, double b) { return std::pow(a, b); }},
    {"*", kProduct, [](double a, double b) { return a * b; }},
    {"//", kProduct, [](double a, double b) { return std::floor(a / b); }},
    {"/", kProduct, [](double a, double b) { return a / b; }},
    {"%", kProduct, [](double a, double b) { return a - b * std::floor(a / b); }},
};

class Evaluator {
public:
  Evaluator(string_view text, const Lookup& lookup) : rest_(text), lookup_(lookup) {}

  bool is_false() { return expression(kOr, 0) == 0 && rest_.empty(); }

private:
  bool next_is(string_view token) { return eat(rest_ = trimmed(rest_), token); }

  const Operator* take_operator(int least) {
    rest_ = trimmed(rest_);
    for (const Operator& op : kOperators)
      if (rest_.starts_with(op.text))
        return op.level >= least && eat(rest_, op.text) ? &op : nullptr;
    return nullptr;
  }

  double expression(int least, int depth) {
    if (depth > 50)
      return kUnknown;
    double value = operand(depth + 1);
    // In a < b < c, b is compared again.
    std::optional<double> compared;
    while (const Operator* op = take_operator(least)) {
      const double right = expression(op->level == kPower ? kSign : op->level + 1, depth + 1);
      const bool is_chained = compared && op->level == kComparison;
      const double left = is_chained ? *compared : value;
      const double result =
          std::isnan(left) || std::isnan(right) ? kUnknown : op->apply(left, right);
      value = is_chained ? value * result : result;
      compared = op->level == kComparison ? std::optional(right) : std::nullopt;
    }
    return value;
  }

  double closed(double value) { return next_is(")") ? value : kUnknown; }

  double operand(int depth) {
    if (next_is("not ")) {
      const double value = expression(kNot, depth);
      return std::isnan(value) ? value : double(value == 0);
    }
    if (next_is("-"))
      return -expression(kSign, depth);
    if (next_is("("))
      return closed(expression(kOr, depth));
    if (next_is("abs("))
      return closed(std::abs(expression(kOr, depth)));
    if (const bool is_max = next_is("max("); is_max || next_is("min(")) {
      double best = expression(kOr, depth);
      while (next_is(","))
        if (const double next = expression(kOr, depth);
            std::isnan(next) || (is_max ? next > best : next < best))
          best = next;
      return closed(best);
    }
    return atom();
  }

  double atom() {
    double value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error == std::errc()) {
      rest_.remove_prefix(end - rest_.data());
      return value;
    }
    const auto ends_source = [](string_view rest) {
      return contains(" +-*/%<>=!,)", rest.substr(0, 1));
    };
    const string_view source = rest_.substr(0, find_outermost(rest_, ends_source));
    rest_.remove_prefix(source.size());
    return lookup_(source).value_or(kUnknown);
  }

  string_view rest_;
  const Lookup& lookup_;
};

} // namespace

bool is_false(string_view condition, const Lookup& lookup) {
  return Evaluator(condition, lookup).is_false();
}

} // namespace guardjit::tools
