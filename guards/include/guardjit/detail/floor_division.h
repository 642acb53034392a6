#pragma once

// Python's `//` and `%`. Neither function traps: callers test for a divisor of zero themselves.

#include <cmath>
#include <cstdint>

namespace guardjit {

template <class T>
struct Division {
  T quotient;
  T remainder;
};

/// A divisor of zero gives zeros, and the lowest integer divided by -1 wraps.
inline Division<std::int64_t> floor_divide(std::int64_t a, std::int64_t b) {
  if (b == 0 || b == -1)
    return {std::int64_t(std::uint64_t(a) * std::uint64_t(b)), 0};
  const bool rounded_up = a % b != 0 && (a < 0) != (b < 0);
  return {a / b - rounded_up, a % b + (rounded_up ? b : 0)};
}

/// This is not floor(a / b), which rounds twice: 1 // 0.1 is 9.
inline Division<double> floor_divide(double a, double b) {
  const double rest = std::fmod(a, b);
  const bool rounded_up = rest != 0 && (rest < 0) != (b < 0);
  const double nearly_whole = (a - rest) / b - rounded_up;
  const double below = std::floor(nearly_whole);
  return {nearly_whole == 0 ? std::copysign(0.0, a / b) : below + (nearly_whole - below > 0.5),
          rest == 0    ? std::copysign(0.0, b)
          : rounded_up ? rest + b
                       : rest};
}

} // namespace guardjit
