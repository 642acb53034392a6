#include "op_cases.h"

#include <guardjit/ir/repeats.h>
#include <guardjit/ir/verifier.h>

namespace guardjit::testing {
namespace {

using namespace ir;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

TEST(Ops, EachHasACase) {
  const auto cases = op_cases();
  for (std::size_t op = 0; op < std::size(kOps); ++op)
    EXPECT_NE(std::ranges::count(cases, Op(op), &OpCase::op), 0) << kOps[op].text;
}

TEST(Ops, PassAndFailInTheInterpreter) {
  expect_op_cases([](const Program& program) { return Interpreter(program).run(kOpRoots); });
}

TEST(Interpreter, RefusesTooManyLiveValues) {
  Builder out;
  for (std::size_t i = 0; i <= Code::kMaxStackWords; ++i)
    out.root(0);
  for (std::size_t i = 0; i <= Code::kMaxStackWords; ++i)
    out.require(Operand::value(i));
  const Program program = std::move(out).finish();
  EXPECT_THAT(error_of([&] { Interpreter{program}; }), HasSubstr("more than 65536 values"));
}

void expect_errors(std::initializer_list<std::pair<const char*, const char*>> cases) {
  for (const auto& each : cases)
    EXPECT_EQ(error_of([&] { parsed(each.first); }), std::string("test.ir:") + each.second);
}

TEST(Verifier, ChecksTheTypesOfOperands) {
  expect_errors({
      {"%0 = root 0\n%1 = add %0, 1", "2:6: add needs an integer, but %0 is an address"},
      {"%0 = tofloat 1\n%1 = load.u8 %0, 0", "2:6: load.u8 needs an address, but %0 is a float"},
      {"%0 = fadd 1, 2", "1:6: fadd needs a float, but 1 is an integer"},
      {"%0 = call peek(0)", "1:6: peek needs an address, but 0 is an integer"},
      {"%0 = require 1\nrequire %0", "2:1: require needs a value, but %0 is nothing"},
      {"require $0", "1:1: require uses $0, which is not in the pool"},
      {"$0 = 1\nput $0, 1, 0", "2:1: put needs a list, but $0 is a constant"},
      {"%0 = root -1", "1:6: root cannot have the immediate -1"},
  });
}

TEST(Verifier, RejectsWhatTheTextFormCannotSay) {
  const Operand one = Operand::literal(1);
  const std::pair<Instruction, const char*> cases[] = {
      {{Op::Add, {one}}, "%0: add has too few operands"},
      {{Op::Require, {one, one}}, "%0: require has too many operands"},
      {{Op::Require, {Operand::value(0)}}, "%0: require uses %0 before it is defined"},
      {{Op::Require, {one}, 3}, "%0: require cannot have the immediate 3"},
      {{Op::Call}, "%0: call cannot have the immediate 0"},
  };
  for (const auto& [instruction, message] : cases) {
    Program program;
    program.code.instructions = {instruction};
    EXPECT_EQ(error_of([&] { verify(program).value(); }), message);
  }
}

TEST(Verifier, EndsABorrowAtHostCode) {
  expect_errors({
      {"%0 = root 0\n%1 = load.ref %0, 0\n%2 = call run(%1)\nrequire %1",
       "4:1: require uses %1, which was borrowed before host code ran at %2"},
      {"%0 = root 0\n%1 = load.ref %0, 0\n%2 = list 1\nput %2, %1, 0\ncall run(%0)\ncall run(%2)",
       "6:1: run uses %2, which was borrowed before host code ran at %4"},
      {"%0 = root 0\n%1 = load.i64 %0, 0\ncall run(%0)\n%3 = and %1, -8\n%4 = toaddress %3",
       "5:6: toaddress rests on %1, which was read before host code ran at %2"},
      {"%0 = root 0\n%1 = toaddress 8\ncall run(%0)\nrequire %1",
       "4:1: require uses %1, which was borrowed before host code ran at %2"},
  });
  EXPECT_NO_THROW(parsed("%0 = root 0\ncall run(%0)\n%2 = load.i64 %0, 0\n%3 = toaddress %2"));
  EXPECT_NO_THROW(parsed("%0 = root 0\n%1 = call run(%0)\ncall run(%0)\nexpect %0, %1"));
}

TEST(Verifier, ChecksLists) {
  expect_errors({
      {"%0 = list 2\nput %0, 1, 0\ncall peek(%0)", "3:1: peek uses %0 with 1 of its slots empty"},
      {"%0 = list 1\nput %0, 1, 0\nput %0, 1, 0",
       "3:1: put needs an empty slot, but %0 has none at 0"},
      {"%0 = list 1\nput %0, 1, 1", "2:1: put needs an empty slot, but %0 has none at 1"},
      {"%0 = list 0\n%1 = list 1\nput %1, %0, 0", "3:1: put cannot put one list in another"},
      {"list 65536\nlist 1", "2:1: list takes lists past their limit of 65536 words"},
  });
}

TEST(Text, RoundTripsEveryOp) {
  for (const OpCase& each : op_cases()) {
    const Program program = each.program(true), again = parsed(print(program));
    EXPECT_TRUE(again.code == program.code && again.pool == program.pool) << print(program);
  }
}

TEST(Text, NamesGuardsInComments) {
  const Program program = built({{a, Equals{7}}});
  EXPECT_THAT(print(program, true), HasSubstr("$0 = 7\n; L['a'] == 7\n%0 = root 0\n"));
  EXPECT_TRUE(parsed(print(program, true)).code == program.code);
}

TEST(Text, ReadsAnyNamesCommentsAndWindowsFiles) {
  EXPECT_EQ(print(parsed("\xEF\xBB\xBF$0=0x10 ; size\r\n\r\n\t%x = root 0\r\nexpect %x,$0")),
            "$0 = 16\n%0 = root 0\nexpect %0, $0\n");
  EXPECT_EQ(print(parsed("")), "");
}

TEST(Text, LocatesSyntaxErrors) {
  expect_errors({
      {"\xEF\xBB\xBF  jump", "1:3: expected an op, found 'jump'"},
      {"require 1\r\n\r\nexpect 1\r\n", "3:10: expected ',', found the end of the line"},
      {"require 1 2", "1:11: expected the end of the line, found '2'"},
      {"require %x", "1:9: expected an earlier result, found '%x'"},
      {"%x = root 0\n%x = root 1", "2:1: expected a new name, found '%x'"},
      {"$1 = 0", "1:1: expected '$0', found '$1'"},
      {"$0 = 99999999999999999999", "1:6: expected a 64-bit number, found '99999999999999999999'"},
      {"require $", "1:9: expected a 32-bit number, found '$'"},
      {"require 536870912", "1:9: 536870912 is too large here"},
      {"call nothing()", "1:6: expected a known function, found 'nothing'"},
      {"call twice(1", "1:13: expected ')', found the end of the line"},
      {"\x01", "1:1: expected an op, found '\\x01'"},
  });
}

/// Names do not count.
void expect_rewrite(void (*pass)(Program&), const char* before, const char* after = nullptr) {
  Program program = parsed(before);
  pass(program);
  EXPECT_TRUE(verify(program));
  EXPECT_EQ(print(program), print(parsed(after ? after : before)));
}

TEST(ShareValues, ComputesEachValueOnce) {
  expect_rewrite(share_values, R"($0 = 5
                                  %a = root 0
                                  %x = load.i64 %a, 8
                                  %b = root 0
                                  %y = load.i64 %b, 8
                                  %z = load.i64 %b, 16
                                  %p = add %x, $0
                                  %q = add %y, 5
                                  expect %q, %z)",
                 R"($0 = 5
                    %a = root 0
                    %x = load.i64 %a, 8
                    %z = load.i64 %a, 16
                    %p = add %x, $0
                    expect %p, %z)");
}

TEST(ShareValues, ReadsAgainAfterHostCode) {
  expect_rewrite(share_values, R"(%a = root 0
                                  %x = load.i64 %a, 8
                                  %p = call twice(%x)
                                  %r = call peek(%a)
                                  %u = advance %a, 8
                                  call run(%a)
                                  %y = load.i64 %a, 8
                                  %q = call twice(%y)
                                  %s = call peek(%a)
                                  %v = advance %a, 8)");
}

TEST(ShareValues, RunsHostCodeOncePerPath) {
  expect_rewrite(share_values, R"(%a = root 0
                                  %x = load.ref %a, 0
                                  %p = call run(%x)
                                  %y = load.ref %a, 0
                                  %q = call run(%y)
                                  require %q)",
                 R"(%a = root 0
                    %x = load.ref %a, 0
                    %p = call run(%x)
                    %y = load.ref %a, 0
                    require %p)");
}

TEST(ShareValues, KeepsListsApart) {
  expect_rewrite(share_values, R"(%k = list 1
                                  put %k, 1, 0
                                  %l = list 1
                                  put %l, 2, 0
                                  call run(%k)
                                  call run(%l))");
}

TEST(DropDuplicateExits, KeepsEachExitThatCanBeTaken) {
  expect_rewrite(drop_duplicate_exits, R"($0 = 3
                                          %a = root 0
                                          expect %a, $0
                                          expect %a, 3
                                          expect %a, 0
                                          expect %a, %a
                                          expect $0, 3
                                          expect $0, 4
                                          require %a
                                          require $0
                                          require 0)",
                 R"($0 = 3
                    %a = root 0
                    expect %a, $0
                    expect %a, 0
                    expect $0, 4
                    require %a
                    require 0)");
}

TEST(DropDeadValues, KeepsEffectsAndWhatTheyUse) {
  expect_rewrite(drop_dead_values, R"(%a = root 0
                                      %x = call peek(%a)
                                      %k = list 1
                                      put %k, %x, 0
                                      %l = list 1
                                      put %l, %a, 0
                                      call run(%l)
                                      store %a, 1, 0)",
                 R"(%a = root 0
                    %l = list 1
                    put %l, %a, 0
                    call run(%l)
                    store %a, 1, 0)");
}

TEST(PackPool, GivesEachUseASlotInOrder) {
  expect_rewrite(pack_pool, "$0 = 7\n$1 = 8\n$2 = 9\nexpect $2, $0\nrequire $2",
                 "$0 = 9\n$1 = 7\n$2 = 9\nexpect $0, $1\nrequire $2");
}

TEST(OrderGuards, PutsSuspectsFirstAndHostCodeLast) {
  const auto order = [](const Suspects& suspects) {
    const GuardsSet guards = {{a.attr("x"), Equals{0}}, {b, Equals{0}}, {c, Equals{0}}};
    Program program = lower(guards, NodeHost()).value();
    order_guards(program, suspects);
    std::vector<std::uint32_t> indices;
    for (const Origin& origin : program.origins)
      if (indices.empty() || indices.back() != origin.guard)
        indices.push_back(origin.guard);
    return indices;
  };
  EXPECT_THAT(order({}), ElementsAre(1, 2, 0));
  EXPECT_THAT(order({c, a.attr("x")}), ElementsAre(2, 1, 0));
}

/// A root, then `rounds` of what `round` emits from it.
template <class Round>
std::vector<Repeat> repeats_of(int rounds, Round round) {
  Builder out;
  Operand value = out.root(0);
  for (int i = 0; i < rounds; ++i)
    round(out, value, i);
  return find_repeats(std::move(out).finish().code);
}

void compare_a_field(Builder& out, Operand base, int i) {
  out.expect(out.load(Op::LoadI64, base, std::int64_t(i) * i), out.constant(i));
}

TEST(FindRepeats, RollsRoundsThatDifferOnlyInNumbers) {
  EXPECT_THAT(repeats_of(500, compare_a_field), ElementsAre(Repeat{1, 2, 500}));
  EXPECT_THAT(repeats_of(3, compare_a_field), IsEmpty());
  EXPECT_THAT(find_repeats({}), IsEmpty());
}

TEST(FindRepeats, LeavesChainsAndListsStraight) {
  const auto follow = [](Builder& out, Operand& link, int) { link = out.load(Op::LoadRef, link); };
  EXPECT_THAT(repeats_of(500, follow), IsEmpty());
  const auto make_list = [](Builder& out, Operand item, int) { out.list({&item, 1}); };
  EXPECT_THAT(repeats_of(500, make_list), IsEmpty());
}

} // namespace
} // namespace guardjit::testing
