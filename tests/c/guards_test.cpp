#include "machine.h"

#include <array>

namespace guardjit::testing {
namespace {

std::string text_of(const gj_constant& constant) {
  const std::string kind = std::to_string(constant.kind) + ':';
  if (constant.kind == GJ_STRING)
    return kind + std::string(constant.as.string.bytes, constant.as.string.size);
  return constant.kind == GJ_NONE ? kind : kind + std::to_string(constant.as.integer);
}

std::string text_of(const gj_step& step);

std::string text_of(const gj_source* source) {
  gj_step step;
  return gj_source_step(source, &step) == GJ_OK ? text_of(step) : "";
}

std::string text_of(const gj_step& step) {
  return text_of(step.base) + '/' + std::to_string(step.access) + '(' + text_of(step.key) +
         text_of(step.key_source) + ')';
}

std::string text_of(const gj_guard& guard) {
  std::string text = text_of(guard.source) + std::to_string(guard.predicate) +
                     (guard.negated ? '!' : ' ') + text_of(guard.value) +
                     (guard.name ? guard.name : "");
  for (std::size_t i = 0; i < guard.other_count; ++i)
    text += text_of(guard.others[i]);
  return text;
}

TEST(CGuards, SourcesGiveBackTheirSteps) {
  Machine().add({0}, [](gj_trace* trace) {
    const gj_source* a = gj_local(trace, "a");
    const gj_step steps[] = {{GJ_LOCAL, {}, gj_string("x"), {}},
                             {GJ_GLOBAL, {}, gj_string("x"), {}},
                             {GJ_STATE, {}, gj_string("x"), {}},
                             {GJ_ATTR, a, gj_string("x"), {}},
                             {GJ_ITEM, a, gj_float(0.5), {}},
                             {GJ_ITEM, a, gj_reference(9), {}},
                             {GJ_ITEM, a, gj_bool(true), {}},
                             {GJ_ITEM, a, {}, gj_local(trace, "b")},
                             {GJ_KEY_AT, a, gj_int(1), {}},
                             {GJ_VALUE_AT, a, gj_int(2), {}},
                             {GJ_SIZE, a, gj_int(3), {}},
                             {GJ_STRIDE, a, gj_int(4), {}},
                             {GJ_TYPE_OF, a, {}, {}},
                             {GJ_REFERENT, a, {}, {}}};
    for (const gj_step& step : steps)
      EXPECT_EQ(text_of(gj_trace_source(trace, &step)), text_of(step));
  });
}

TEST(CGuards, ReachTheHostAsTheyWereGiven) {
  Machine machine;
  std::vector<std::string> given, lowered;
  machine.lower = [&](const gj_guard& guard, gj_builder* out) {
    lowered.push_back(text_of(guard));
    gj_always_true(out);
  };
  const gj_status status = machine.add({0}, [&](gj_trace* trace) {
    const gj_source* a = gj_local(trace, "a");
    const gj_source* others[] = {gj_local(trace, "b"), gj_local(trace, "c")};
    const gj_constant with_zero = {GJ_STRING, {.string = {"x\0y", 3}}};
    const gj_guard guards[] = {Machine::guard_of(a, GJ_TYPE_IS, gj_string("table")),
                               Machine::guard_of(a, GJ_ID_IS, gj_reference(5)),
                               Machine::guard_of(a, GJ_EQUALS, with_zero),
                               Machine::guard_of(a, GJ_STATE_IS, gj_bool(false)),
                               Machine::guard_of(a, GJ_LENGTH_IS, gj_int(3)),
                               Machine::guard_of(a, GJ_IS_NONE),
                               Machine::guard_of(a, GJ_IS_ALIVE),
                               {a, GJ_IS_NONE, {}, true, {}, {}, 0},
                               {a, GJ_HAS_ATTR, {}, false, "x", {}, 0},
                               {a, GJ_HAS_ATTR, {}, true, "y", {}, 0},
                               {a, GJ_HAS_KEY, gj_float(1), true, {}, {}, 0},
                               {a, GJ_NO_ALIASING, {}, false, {}, others, 2},
                               {a, GJ_DUPLICATE_INPUTS, {}, false, {}, others, 1},
                               {a, GJ_HOST_CHECK, gj_int(1), false, "sorted", others, 2}};
    for (const gj_guard& guard : guards) {
      given.push_back(text_of(guard));
      gj_trace_guard(trace, &guard);
    }
  });
  EXPECT_EQ(status, GJ_OK) << gj_last_error();
  EXPECT_THAT(lowered, ::testing::UnorderedElementsAreArray(given));
}

TEST(CGuards, OnShapesRoundAsPythonDoes) {
  Machine machine;
  // (a % 8 if b else -a) == 3
  const gj_status status = machine.add({11, 1}, [](gj_trace* t) {
    const gj_expr* a = gj_expr_read(t, gj_local(t, "a"), GJ_INT);
    const gj_expr* rest = gj_expr2(t, "mod", a, gj_expr_constant(t, gj_int(8)));
    const gj_expr* b = gj_expr_read(t, gj_local(t, "b"), GJ_BOOL);
    const gj_expr* chosen = gj_expr3(t, "where", b, rest, gj_expr1(t, "neg", a));
    gj_trace_shape_guard(t, gj_expr2(t, "eq", chosen, gj_expr_constant(t, gj_int(3))));
  });
  ASSERT_EQ(status, GJ_OK) << gj_last_error();
  EXPECT_EQ(machine.look_up({std::uint64_t(-5), 1}), 11);
  EXPECT_EQ(machine.look_up({std::uint64_t(-3), 0}), 11);
  EXPECT_EQ(machine.look_up({3, 0}), Machine::kMiss);
  EXPECT_EQ(machine.look_up({4, 1}), Machine::kMiss);
}

TEST(CGuards, AFailureThatIsIgnoredStillGivesNoEntry) {
  const auto step = [](gj_step given) { return [=](gj_trace* t) { gj_trace_source(t, &given); }; };
  const auto guard = [](gj_guard given) {
    return [=](gj_trace* t) mutable {
      given.source = gj_local(t, "a");
      gj_trace_guard(t, &given);
    };
  };
  const std::pair<const char*, std::function<void(gj_trace*)>> mistakes[] = {
      {"the string is null", [](gj_trace* t) { gj_local(t, nullptr); }},
      {"the step's base is null", [](gj_trace* t) { gj_attr(t, nullptr, "x"); }},
      {"access is unknown", step({-1, {}, {}, {}})},
      {"key is of the wrong kind", step({GJ_LOCAL, {}, gj_int(1), {}})},
      {"predicate is unknown", guard(Machine::guard_of({}, 99))},
      {"kind is unknown", guard(Machine::guard_of({}, GJ_EQUALS, {99, {}}))},
      {"takes an integer", guard(Machine::guard_of({}, GJ_LENGTH_IS, gj_float(1)))},
      {"takes one other source", guard(Machine::guard_of({}, GJ_DUPLICATE_INPUTS))},
      {"does not take", guard({{}, GJ_EQUALS, gj_int(1), true, {}, {}, 0})},
      {"takes only GJ_BOOL", [](gj_trace* t) { gj_expr_constant(t, gj_string("1")); }},
      {"no operator 'add' takes 1 operand",
       [](gj_trace* t) { gj_expr1(t, "add", gj_expr_constant(t, gj_int(1))); }},
      {"the expression is null", [](gj_trace* t) { gj_trace_shape_guard(t, nullptr); }}};
  Machine machine;
  for (const auto& mistake : mistakes) {
    const gj_status status = machine.add({1}, [&](gj_trace* trace) {
      mistake.second(trace);
      Machine::equals(trace, gj_local(trace, "a"), gj_int(1));
    });
    EXPECT_TRUE(fails_with(status, GJ_BAD_ARGUMENT, mistake.first));
  }
  EXPECT_EQ(machine.stats().entries, 0U);
}

TEST(CLowering, AFailureThatIsIgnoredStillGivesNoEntry) {
  gj_value of_earlier_builder = {};
  const gj_function nameless = {nullptr, [](auto a, auto, auto) { return a; }, GJ_INT, GJ_PURE};
  const std::pair<const char*, std::function<void(gj_builder*)>> mistakes[] = {
      {"the call has no root 1", [](gj_builder* out) { gj_root(out, 1); }},
      {"'add' is not a load",
       [&](gj_builder* out) { gj_load(out, "add", of_earlier_builder = gj_root(out, 0), 0); }},
      {"not from this builder",
       [&](gj_builder* out) {
         gj_literal(out, 1);
         gj_require(out, of_earlier_builder, nullptr);
       }},
      {"'store' is not an op on values",
       [](gj_builder* out) { gj_op1(out, "store", gj_root(out, 0)); }},
      {"add has too few operands", [](gj_builder* out) { gj_op1(out, "add", gj_word(out, 1)); }},
      {"needs an address", [](gj_builder* out) { gj_load(out, "load.u8", gj_literal(out, 1), 0); }},
      {"name is null", [&](gj_builder* out) { gj_call(out, &nameless, nullptr, 0); }},
      {"tables are not checked", [](gj_builder* out) { gj_refuse(out, "tables are not checked"); }},
      {"fails on the input", [](gj_builder* out) { gj_require(out, gj_word(out, 0), nullptr); }},
      {"a callback threw", [](gj_builder*) { throw 1; }}};
  Machine machine;
  for (const auto& mistake : mistakes) {
    machine.lower = [&](const gj_guard& guard, gj_builder* out) {
      mistake.second(out);
      Machine::compare(guard, out);
    };
    EXPECT_TRUE(fails_with(machine.add(1), GJ_FAILED, mistake.first));
  }
  machine.lower = [](const gj_guard&, gj_builder*) {};
  EXPECT_TRUE(fails_with(machine.add(1), GJ_FAILED, "cannot check L['a'] == 1: the host emitted"));
  EXPECT_EQ(machine.stats().entries, 0U);
}

TEST(CLowering, CallsFunctionsAndComparesAddressesInBothEngines) {
  Machine machine;
  machine.lower = [](const gj_guard&, gj_builder* out) {
    std::size_t count = 0;
    EXPECT_EQ(gj_current_roots(out, &count)[1], 2U);
    EXPECT_EQ(count, 2U);
    const std::array addresses = {gj_root(out, 0), gj_root(out, 1)};
    gj_require_distinct(out, addresses.data(), 2);
    const gj_function sum = {"sum", [](auto a, auto b, auto c) { return a + b + c; }, GJ_INT,
                             GJ_RUNS};
    const gj_value is_small =
        gj_op2(out, "lt", gj_call(out, &sum, addresses.data(), 2), gj_literal(out, 10));
    const gj_aspect too_large = {"the sum is too large", nullptr, false};
    gj_require(out, gj_op3(out, "select", is_small, gj_word(out, 1), gj_word(out, 0)), &too_large);
  };
  const auto trace_it = [](gj_trace* t) { Machine::equals(t, gj_local(t, "a"), gj_int(1)); };
  ASSERT_EQ(machine.add({1, 2}, trace_it), GJ_OK) << gj_last_error();
  for (int engine = 0; engine < 2; ++engine) {
    EXPECT_EQ(machine.look_up({4, 5}), 1);
    EXPECT_EQ(machine.look_up({4, 4}), Machine::kMiss);
    EXPECT_EQ(machine.look_up({4, 6}), Machine::kMiss);
    EXPECT_EQ(gj_native_code_wait(), GJ_OK);
  }
  EXPECT_THAT(machine.explain({4, 6}), HasSubstr("the sum is too large"));
}

} // namespace
} // namespace guardjit::testing
