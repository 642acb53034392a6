#include "builtins.h"

#include <guardjit/detail/floor_division.h>

#include <algorithm>
#include <cmath>
#include <optional>

namespace guardjit::ir::builtins {
namespace {

double absolute(double x) { return std::fabs(x); }
double square_root(double x) { return std::sqrt(x); }
double round_down(double x) { return std::floor(x); }
double round_up(double x) { return std::ceil(x); }
double round_to_zero(double x) { return std::trunc(x); }
/// std::remainder breaks ties to even whatever the thread's rounding mode.
double round_to_even(double x) { return x - std::remainder(x, 1.0); }

double quotient(double x, double y) { return floor_divide(x, y).quotient; }
double modulo(double x, double y) { return floor_divide(x, y).remainder; }

bool fits_int(double x) { return x >= -0x1p63 && x < 0x1p63; }
std::int64_t to_int(double x) { return fits_int(x) ? std::int64_t(x) : 0; }

double power(double x, double y) { return std::pow(x, y); }

/// Python raises for an overflow or a pole, and turns to complex numbers for a negative base.
bool power_fails(double x, double y) {
  return std::isfinite(x) && std::isfinite(y) && !std::isfinite(std::pow(x, y));
}

std::optional<std::int64_t> exact_power(std::int64_t base, std::int64_t exponent) {
  if (exponent < 0)
    return std::nullopt;
  std::int64_t result = 1;
  for (; exponent != 0; exponent /= 2) {
    if (exponent % 2 && __builtin_mul_overflow(result, base, &result))
      return std::nullopt;
    if (exponent > 1 && __builtin_mul_overflow(base, base, &base))
      return std::nullopt;
  }
  return result;
}

std::int64_t int_power(std::int64_t x, std::int64_t y) { return exact_power(x, y).value_or(0); }
bool int_power_fails(std::int64_t x, std::int64_t y) { return !exact_power(x, y); }

bool distinct(Word* words, std::size_t count) {
  // A table on the stack is several times faster than sorting, but only a small one fits there.
  constexpr std::size_t kMaxHashed = 1024;
  if (count > kMaxHashed) {
    std::sort(words, words + count);
    return std::adjacent_find(words, words + count) == words + count;
  }
  // Each slot holds a position plus one.
  std::uint16_t slots[4 * kMaxHashed];
  const Word mask = std::bit_ceil(std::max<Word>(4 * count, 2)) - 1;
  std::fill_n(slots, mask + 1, 0);
  for (std::size_t i = 0; i < count; ++i) {
    std::size_t slot = words[i] * 0x9E3779B97F4A7C15 >> std::countl_zero(mask);
    for (; slots[slot]; slot = (slot + 1) & mask)
      if (words[slots[slot] - 1] == words[i])
        return false;
    slots[slot] = std::uint16_t(i + 1);
  }
  return true;
}

bool distinct_from(Word* words, std::size_t count, const std::vector<Word>* others) {
  // This is a binary search with no branch on the words, which the processor could not predict.
  const auto is_other = [&](Word word) {
    const Word* first = others->data();
    for (std::size_t size = others->size(); size > 1; size -= size / 2)
      first += first[size / 2] <= word ? size / 2 : 0;
    return !others->empty() && *first == word;
  };
  return std::none_of(words, words + count, is_other) && distinct(words, count);
}

} // namespace

using enum Effect;
constexpr HostFunction kAbs = host_function<absolute>("fabs", Pure);
constexpr HostFunction kSqrt = host_function<square_root>("fsqrt", Pure);
constexpr HostFunction kFloor = host_function<round_down>("ffloor", Pure);
constexpr HostFunction kCeil = host_function<round_up>("fceil", Pure);
constexpr HostFunction kTrunc = host_function<round_to_zero>("ftrunc", Pure);
constexpr HostFunction kRound = host_function<round_to_even>("fround", Pure);
constexpr HostFunction kFloorDiv = host_function<quotient>("ffloordiv", Pure);
constexpr HostFunction kMod = host_function<modulo>("fmodulo", Pure);
constexpr HostFunction kFitsInt = host_function<fits_int>("fits_int", Pure);
constexpr HostFunction kToInt = host_function<to_int>("to_int", Pure);
constexpr HostFunction kPow = host_function<power>("fpow", Pure);
constexpr HostFunction kPowFails = host_function<power_fails>("fpow_fails", Pure);
constexpr HostFunction kIntPow = host_function<int_power>("ipow", Pure);
constexpr HostFunction kIntPowFails = host_function<int_power_fails>("ipow_fails", Pure);
constexpr HostFunction kDistinct = host_function<distinct>("distinct", Pure);
constexpr HostFunction kDistinctFrom = host_function<distinct_from>("distinct_from", Pure);

std::span<const HostFunction* const> all() {
  static constexpr const HostFunction* kAll[] = {
      &kAbs,     &kSqrt,  &kFloor, &kCeil,     &kTrunc,  &kRound,       &kFloorDiv, &kMod,
      &kFitsInt, &kToInt, &kPow,   &kPowFails, &kIntPow, &kIntPowFails, &kDistinct, &kDistinctFrom};
  return kAll;
}

} // namespace guardjit::ir::builtins
