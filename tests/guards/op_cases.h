#pragma once

#include "support.h"

#include <cmath>
#include <limits>

namespace guardjit::testing {

/// IR text whose last instruction exits unless the op gives `result`, which is in $3. The op's
/// inputs are in $0 to $2.
struct OpCase {
  ir::Op op;
  std::string text;
  ir::Word result;
  std::array<ir::Word, 3> inputs = {};

  ir::Program program(bool passes) const {
    return parsed(fmt::format("$0 = {:#x}\n$1 = {:#x}\n$2 = {:#x}\n$3 = {:#x}\n{}", inputs[0],
                              inputs[1], inputs[2], result ^ ir::Word(!passes), text));
  }
};

inline constexpr ir::Word kOpRoots[] = {11, 22};

inline std::vector<OpCase> op_cases() {
  using enum ir::Op;
  using ir::to_word;
  constexpr auto kMin = std::numeric_limits<std::int64_t>::min(), kMax = ~kMin;
  const double nan = std::nan(""), inf = HUGE_VAL;
  static constexpr ir::Word kMemory[] = {0x8899aabbccddeeff, 0x3fc00000'00000001};
  static ir::Word output;

  std::vector<OpCase> cases;
  const auto gives = [&](ir::Op op, auto result, auto... inputs) {
    const std::string operands = std::string("$0, $1, $2").substr(0, 4 * sizeof...(inputs) - 2);
    cases.push_back({op,
                     fmt::format("%r = {} {}\nexpect %r, $3", info(op).text, operands),
                     to_word(result),
                     {to_word(inputs)...}});
  };
  const auto loads = [&](ir::Op op, int offset, auto result) {
    cases.push_back({op,
                     fmt::format("%r = {} $0, {}\nexpect %r, $3", info(op).text, offset),
                     to_word(result),
                     {to_word(&kMemory[1])}});
  };

  cases.push_back({Root, "%r = root 1\nexpect %r, $3", 22});
  for (const ir::Op op : {LoadRef, LoadI64, LoadF64})
    loads(op, -8, kMemory[0]);
  loads(LoadI64, -7, 0x018899aabbccddee);
  loads(LoadI32, -8, std::int32_t(0xccddeeff));
  loads(LoadU32, -8, 0xccddeeff);
  loads(LoadI16, -7, std::int16_t(0xddee));
  loads(LoadU16, -7, 0xddee);
  loads(LoadI8, -8, -1);
  loads(LoadU8, -8, 255);
  loads(LoadF32, 4, 1.5);
  gives(Advance, 92, 100, -8);
  gives(Distance, -8, 100, 92);
  gives(ToAddress, kMin + 8, kMin + 8);
  cases.push_back({ToAddress,
                   "%w = xor $0, $1\n%p = toaddress %w\n%r = load.i64 %p, 0\nexpect %r, $3",
                   kMemory[0],
                   {to_word(&kMemory[0]) ^ to_word(kMin), to_word(kMin)}});

  gives(Add, kMin, kMax, 1);
  gives(Sub, kMax, kMin, 1);
  gives(Mul, -2, kMax, 2);
  const std::int64_t divisions[][4] = {
      {7, 2, 3, 1}, {-7, 2, -4, 1}, {7, -2, -4, -1},     {-7, -2, 3, -1},           {-6, 2, -3, 0},
      {7, 0, 0, 0}, {7, -1, -7, 0}, {kMin, -1, kMin, 0}, {kMin, kMax, -2, kMax - 1}};
  for (const auto& [x, y, quotient, rest] : divisions) {
    gives(FloorDiv, quotient, x, y);
    gives(Mod, rest, x, y);
  }
  gives(AddOverflows, 1, kMax, 1);
  gives(AddOverflows, 0, kMax, kMin);
  gives(SubOverflows, 1, 0, kMin);
  gives(SubOverflows, 0, -1, kMin);
  gives(MulOverflows, 1, kMin, -1);
  gives(MulOverflows, 0, kMax, -1);
  gives(And, 8, 12, 10);
  gives(Or, 14, 12, 10);
  gives(Xor, 6, 12, 10);
  gives(Shl, 48, 12, 2);
  gives(Shl, kMin, 3, 63);
  gives(Shl, 24, 12, 65);
  gives(Eq, 1, nan, nan);
  gives(Eq, 0, 0.0, -0.0);
  gives(Ne, 1, 0.0, -0.0);
  gives(Ne, 0, 5, 5);
  gives(Lt, 1, -1, 0);
  gives(Lt, 0, 3, 3);
  gives(Le, 1, 3, 3);
  gives(Le, 0, kMax, kMin);
  gives(Below, 1, 0, -1);
  gives(Below, 0, 3, 3);
  gives(Select, 5, kMin, 5, 6);
  gives(Select, 6, 0, 5, 6);

  gives(ToFloat, 0x1p63, kMax);
  gives(ToFloat, -3.0, -3);
  gives(FAdd, 0.30000000000000004, 0.1, 0.2);
  gives(FSub, -0.0, -0.0, 0.0);
  gives(FMul, inf, 1e200, 1e200);
  gives(FDiv, -inf, 1.0, -0.0);
  gives(FEq, 1, 0.0, -0.0);
  gives(FLt, 1, -inf, 0.0);
  gives(FLt, 0, 1.0, 1.0);
  gives(FLe, 1, 1.0, 1.0);
  for (const ir::Op op : {FEq, FLt, FLe})
    gives(op, 0, nan, nan);
  gives(FSelect, 1.5, 2, 1.5, 2.5);
  gives(FSelect, 2.5, 0, 1.5, 2.5);

  const std::string pair = "%l = list 2\nput %l, $0, 0\nput %l, $1, 1\n";
  cases.push_back({List, pair + "%r = call distinct(%l, 2)\nexpect %r, $3", 0, {4, 4}});
  cases.push_back({Put, pair + "%r = load.i64 %l, 8\nexpect %r, $3", 5, {4, 5}});
  cases.push_back(
      {Store, "store $0, $1, 0\n%r = call peek($0)\nexpect %r, $3", 9, {to_word(&output), 9}});
  cases.push_back({Call, "%r = call twice($0)\nexpect %r, $3", 42, {21}});
  cases.push_back({Expect, "expect $0, $3", to_word(nan), {to_word(nan)}});
  cases.push_back({Require, "require $0\nrequire $3", 1, {to_word(kMin)}});
  return cases;
}

/// `check` runs a program on kOpRoots.
template <class Check>
void expect_op_cases(Check check) {
  for (const OpCase& each : op_cases()) {
    const ir::Program failing = each.program(false);
    SCOPED_TRACE(print(failing));
    EXPECT_TRUE(check(each.program(true)));
    EXPECT_TRUE(check(failing) == ir::Verdict(failing.code.instructions.size() - 1));
  }
}

} // namespace guardjit::testing
