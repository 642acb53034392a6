#include "support.h"

namespace guardjit::native {
namespace {

TEST(Breaks, FallBackToEagerWithAReasonAndAStack) {
  int line = 0;
  const Var helper = trace::function("helper", [&](auto x) {
    line = __LINE__ + 1;
    return sum(x) > 2 ? 1 : 0;
  });
  const auto f = jit([&](auto x, auto log) {
    log.append(0);
    return helper(x);
  });
  const Value log = Value::list();
  EXPECT_EQ(f(ramp({2}), log).as_int(), 0);
  EXPECT_EQ(f(ramp({2}, 5), log).as_int(), 1);
  EXPECT_EQ(log.size(), 2);
  ASSERT_EQ(f.stats().compiles, 1);
  EXPECT_THAT(break_of(f), HasSubstr("branches on the data of a tensor"));
  const Stack stack = f.compiles()[0].graph_break->stack;
  ASSERT_EQ(stack.size(), 2);
  EXPECT_EQ(stack[0].line, line + 4);
  EXPECT_EQ(stack[1].line, line);

  const auto strict = jit([](auto x) { return item(x); }, {.full_graph = true});
  EXPECT_THAT([&] { strict(ramp({1})); }, ThrowsMessage<TraceError>(HasSubstr("breaks_test.cpp")));
}

TEST(Breaks, CannotBeSwallowed) {
  const auto f = jit([](auto x) -> Var {
    try {
      return item(x);
    } catch (...) {
      return "failed";
    }
  });
  EXPECT_EQ(text(f(ramp({1}, 4))), "4");
  EXPECT_EQ(text(f(ramp({2}))), "failed");
}

TEST(Breaks, AtWhatTheGuardsCouldNotSee) {
  const Var captured = settings(2);
  const auto reads = jit([&] { return captured.attr("scale"); });
  reads();
  captured.set_attr("scale", 3);
  EXPECT_EQ(reads().as_int(), 3);
  EXPECT_THAT(break_of(reads), HasSubstr("declared globals"));

  const auto throws = jit([](auto log) {
    log.append(1);
    throw std::out_of_range("far");
  });
  const Value log = Value::list();
  EXPECT_THROW(throws(log), std::out_of_range);
  EXPECT_THROW(throws(log), std::out_of_range);
  EXPECT_EQ(log.size(), 2);

  const auto closes = jit([](auto x) { return trace::function("get", [x] { return x; }); });
  closes(1);
  EXPECT_EQ(Var(closes(2))().as_int(), 2);

  Var leaked;
  jit([&](auto x) { leaked = x; })(1);
  EXPECT_THAT([&] { leaked + 1; }, ThrowsMessage<Error>(HasSubstr("outside the trace")));
}

TEST(Breaks, AnOpaqueFunctionBreaksOnlyWhenCalled) {
  const Var foreign = trace::make_operator(
      {.name = "lib.negative", .stage = trace::Stage::Never, .run = [](Args x) { return -x[0]; }});
  const Value library = Value::dict({{"negative", foreign.to<Value>()}});
  const auto body = [](auto lib, auto x, auto go) {
    const Var callee = lib["negative"];
    return go ? callee(x) : callee;
  };
  const auto f = jit(body);
  f(library, ramp({2}, 1), false);
  EXPECT_EQ(break_of(f), "");
  EXPECT_EQ(text(f(library, ramp({2}, 1), true)), "float32[2]{-1, -2}");
  EXPECT_EQ(break_of(f), "cannot trace lib.negative, called as L['arg0']['negative']");

  const auto mapped = jit(body, {.substitutes = {{"lib.negative", find_op("neg")}}});
  EXPECT_EQ(text(mapped(library, ramp({2}, 1), true)), "float32[2]{-1, -2}");
  EXPECT_THAT(mapped.compiles()[0].graph, HasSubstr("native.neg"));
}

TEST(Breaks, AtTwoOperatorsOfOneName) {
  const auto times = [](int factor) {
    return trace::make_operator({.name = "mine.times",
                                 .run = [factor](Args x) { return x[0] * factor; },
                                 .infer = [](Args x) { return info_of(x[0]); }});
  };
  const auto f = jit([&](auto x) { return times(2)(times(3)(x)); });
  EXPECT_EQ(text(f(ramp({2}, 1))), "float32[2]{6, 12}");
  EXPECT_EQ(break_of(f), "two different operators are named mine.times");
}

TEST(Tracer, CheckpointsRollBackGuardsNodesAndWrites) {
  std::string graph;
  const auto f = jit([&](auto x, auto s) {
    s.set_attr("steps", 1);
    trace::comptime([&](trace::Tracer& tracer) {
      Var stale;
      const auto failure = tracer.attempt([&] {
        s.set_attr("steps", 2);
        stale = tanh(x) * s.attr("scale");
        item(stale);
      });
      EXPECT_THAT(failure->reason, HasSubstr("cannot trace item"));
      EXPECT_EQ(tracer.source_of(s), Source::local("arg1"));
      EXPECT_THAT(tracer.attempt([&] { x + stale; })->reason, HasSubstr("outside the trace"));
      graph = tracer.graph_text();
    });
    return x * s.attr("steps");
  });
  const Value s = settings(2);
  EXPECT_EQ(text(f(ramp({2}), s)), "float32[2]{0, 1}");
  EXPECT_EQ(s.attr("steps").as_int(), 1);
  EXPECT_EQ(break_of(f), "");
  EXPECT_THAT(graph, Not(HasSubstr("tanh")));
  EXPECT_THAT(guards_of(f), Not(Contains(HasSubstr("scale"))));
}

} // namespace
} // namespace guardjit::native
