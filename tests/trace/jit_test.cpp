#include "support.h"

#include <cmath>
#include <thread>

namespace guardjit::native {
namespace {

TEST(Tensors, ComputeAsNumPyDoes) {
  const Var a = ramp({2, 3}), row = ramp({3}, 10), whole = ramp({2}, 1, DType::Int64);
  EXPECT_EQ(text(a + row), "float32[2, 3]{10, 12, 14, 13, 15, 17}");
  EXPECT_EQ(text(2 - a * 0.5), "float32[2, 3]{2, 1.5, 1, 0.5, 0, -0.5}");
  EXPECT_EQ(text(transpose(a) * whole), "float32[3, 2]{0, 6, 1, 8, 2, 10}");
  EXPECT_EQ(text(whole / 2), "float64[2]{0.5, 1}");
  EXPECT_EQ(text(where(a > 2, a, -1)), "float32[2, 3]{-1, -1, -1, 3, 4, 5}");
  EXPECT_EQ(text(relu(slice(a, -1, 1) - 2)), "float32[2, 2]{0, 0, 2, 3}");
  EXPECT_EQ(text(sum(a, 0)), "float32[3]{3, 5, 7}");
  EXPECT_EQ(text(mean(a, -1, true)), "float32[2, 1]{1, 4}");
  EXPECT_EQ(text(amax(transpose(a), 1)), "float32[3]{3, 4, 5}");
  EXPECT_EQ(text(amin(a + 1)), "1");
  EXPECT_EQ(text(sum(a >= 2)), "4");
  EXPECT_EQ(text(matmul(a, transpose(a))), "float32[2, 2]{5, 14, 14, 50}");
  EXPECT_EQ(text(reshape(transpose(a), {6})), "float32[6]{0, 3, 1, 4, 2, 5}");
  EXPECT_EQ(text(cast(a * 0.6, DType::Int64)), "int64[2, 3]{0, 0, 1, 1, 2, 3}");
  EXPECT_EQ(text(sum(full(DType::Float64, 1, {0, 2}), 0)), "float64[2]{0, 0}");
  EXPECT_EQ(item(sum(Var(ramp({700, 3})) - slice(ramp({700, 3}), 1, 0, 1))).as_float(), 2100);
  EXPECT_EQ(text(full(DType::Int64, 9007199254740993, {1})), "int64[1]{9007199254740993}");
  EXPECT_EQ(text(row > 10), "bool[3]{0, 1, 1}");
  EXPECT_EQ(exp(Var(0)).as_float(), 1);

  assign(slice(a, 1, 1), slice(a, 1, 0, -1));
  EXPECT_EQ(text(a), "float32[2, 3]{0, 0, 1, 3, 3, 4}");
  EXPECT_THAT([&] { a + whole; },
              ThrowsMessage<Error>("operator+: expected sizes that broadcast, found 3 and 2"));
  EXPECT_THAT([&] { -Var(Value(TensorView::contiguous(DType::Float32, {2}))); },
              ThrowsMessage<Error>(HasSubstr("no storage")));
}

TEST(Jit, TracesOnceAndGuardsWhatItRead) {
  int traces = 0;
  const auto f = jit(
      [&](auto x, auto s) {
        ++traces;
        exp(x);
        return s.attr("training") ? x : sum(x * s.attr("scale"));
      },
      {.name = "f", .arguments = {"x", "s"}});
  EXPECT_EQ(text(f(ramp({3}), settings(2.0))), "6");
  EXPECT_EQ(text(f(ramp({3}, 1), settings(2.0))), "12");
  EXPECT_EQ(traces, 1);
  EXPECT_THAT(guards_of(f), Contains("L['s'].scale == 2.0"));
  EXPECT_THAT(guards_of(f), Not(Contains(HasSubstr("steps"))));
  EXPECT_THAT(f.compiles()[0].graph, HasSubstr("native.mul"));
  EXPECT_THAT(f.compiles()[0].graph, Not(HasSubstr("native.exp")));

  const Value x = ramp({3});
  EXPECT_EQ(f(x, settings(2.0, true)).id(), x.id());
  EXPECT_THAT(f.compiles()[1].text(), HasSubstr("L['s'].training"));
  EXPECT_THAT(report::to_text(f.compiles()[1].why), HasSubstr("s.training: False -> True"));
  EXPECT_TRUE(f.explain_call(x, settings(2.0)).hit);
  EXPECT_THAT([&] { f(x); }, ThrowsMessage<Error>("f takes 2 arguments, but was given 1"));
}

TEST(Jit, WhatCausedARecompileBecomesDynamic) {
  const auto f = jit([](auto x, auto s) { return sum(x * s.attr("scale"), 1) / x.size(0); });
  for (const int rows : {2, 3, 4, 1, 9})
    EXPECT_EQ(text(f(ramp({rows, 2}), settings(1.0))),
              text(f.eager(ramp({rows, 2}), settings(1.0))));
  EXPECT_EQ(f.stats().compiles, 2);
  EXPECT_THAT(f.compiles()[1].dynamic, ElementsAre(Source::local("arg0").size(0)));
  for (const double scale : {2.0, 3.0, -0.0})
    EXPECT_EQ(text(f(ramp({5, 2}), settings(scale))), text(f.eager(ramp({5, 2}), settings(scale))));
  EXPECT_EQ(f.stats().compiles, 3);
}

TEST(Jit, BranchesOnSymbolsAreShapeGuards) {
  const auto f = jit([](auto x) { return x.size(0) % 2 == 0 ? x + 1 : x - 1; },
                     {.dynamism = trace::Dynamism::Always});
  EXPECT_EQ(text(f(ramp({2}))), "float32[2]{1, 2}");
  EXPECT_THAT(guards_of(f), Contains("L['arg0'].size()[0] % 2 == 0"));
  EXPECT_EQ(text(f(ramp({4}))), "float32[4]{1, 2, 3, 4}");
  EXPECT_EQ(text(f(ramp({1}))), "float32[1]{-1}");
  EXPECT_EQ(f.stats().compiles, 2);
}

TEST(Jit, FloatsSpecialiseByTheirBits) {
  const auto f = jit([](auto x) { return std::signbit((x * 2).as_float()); },
                     {.dynamism = trace::Dynamism::Always});
  EXPECT_FALSE(f(0.0).as_bool());
  EXPECT_TRUE(f(-0.0).as_bool());
}

TEST(Jit, NumbersThatGuardsCannotComputeStillBranch) {
  const auto wraps =
      jit([](auto n) { return n * n < 0 ? 1 : 2; }, {.dynamism = trace::Dynamism::Always});
  EXPECT_EQ(wraps(3).as_int(), 2);
  EXPECT_EQ(wraps(3'037'000'500).as_int(), 1);
  const auto deep = jit(
      [](auto n) {
        for (int i = 0; i < 3000; ++i)
          n += 1;
        return n > 3001 ? n : 0;
      },
      {.dynamism = trace::Dynamism::Always});
  EXPECT_EQ(deep(1).as_int(), 0);
  EXPECT_EQ(deep(2).as_int(), 3002);
  EXPECT_EQ(break_of(wraps) + break_of(deep), "");
}

TEST(Jit, ALongLoopOnASymbolGuardsItOnce) {
  const auto f = jit(
      [](auto step) {
        // No shape guard can compute a power.
        Var time = pow(step, 1);
        int steps = 1;
        for (; time < 1; ++steps)
          time += step;
        return steps;
      },
      {.dynamism = trace::Dynamism::Always});
  EXPECT_EQ(f(0x1p-14).as_int(), 1 << 14);
  EXPECT_EQ(f(0.25).as_int(), 4);
}

TEST(Jit, FloorAgreesWithItsGuardAtTheLeastInteger) {
  const auto f = jit([](auto x) { return floor(x) < 0; }, {.dynamism = trace::Dynamism::Always});
  EXPECT_TRUE(f(-0x1p63).as_bool());
  EXPECT_FALSE(f(0x1p63).as_bool());
}

TEST(Jit, FloatsDivideAsInPython) {
  const auto divmod = [](const Var& a, const Var& b) {
    return text(make_list({floor_div(a, b), a % b}));
  };
  EXPECT_EQ(divmod(1, 0.1), "[9, 0.09999999999999995]");
  EXPECT_EQ(divmod(-7.5, 2), "[-4, 0.5]");
  EXPECT_EQ(divmod(4.0, -2), "[-2, -0]");
  EXPECT_EQ(divmod(-0.0, 1), "[-0, 0]");
  EXPECT_EQ(divmod(-1, INFINITY), "[-1, inf]");
}

TEST(Jit, PastTheLimitCallsRunEagerly) {
  const auto f = jit([](auto name) { return name.size(); }, {.recompile_limit = 2});
  for (const char* name : {"a", "bb", "ccc", "dddd"})
    EXPECT_EQ(f(name).as_int(), std::strlen(name));
  EXPECT_EQ(f.stats().calls_past_limit, 2);
}

TEST(Backends, SeeTheGraphAndWhatIsKnownOfIt) {
  const Var twice = trace::make_operator({.name = "mine.twice",
                                          .run = [](Args x) { return x[0] * 2; },
                                          .infer = [](Args x) { return info_of(x[0]); }});
  std::size_t rows = 0;
  std::int64_t seen = 0;
  const auto backend = [&](trace::Program& program) -> trace::Kernel {
    const graph::Node* node =
        program.graph().find_nodes(graph::Opcode::CallFunction, "mine.twice").at(0);
    EXPECT_THAT(node->meta().stack_trace, HasSubstr("jit_test.cpp"));
    EXPECT_EQ(program.info(node->args()[0].node()).source, Source::local("arg0"));
    EXPECT_TRUE(program.info(node).contiguous);
    rows = program.input_for(program.info(node).sizes[0]);
    return [&, run = trace::interpret(program)](Args inputs, std::span<Var> outputs) {
      seen = inputs[rows].as_int();
      run(inputs, outputs);
    };
  };
  const auto f = jit([&](auto x) { return twice(x); },
                     {.backend = backend, .dynamism = trace::Dynamism::Always});
  f(ramp({3, 2}));
  EXPECT_EQ(text(f(ramp({2, 1}))), "float32[2, 1]{0, 2}");
  EXPECT_EQ(seen, 2);
  EXPECT_EQ(f.stats().compiles, 1);
  EXPECT_TRUE(f.explain(Var(transpose(ramp({2, 2}))))[0].failure);
}

TEST(Jit, ServesManyThreads) {
  const auto f = jit([](auto x, auto n) { return sum(x * n); });
  std::vector<std::jthread> threads;
  for (int id = 1; id <= 4; ++id)
    threads.emplace_back([&f, id] {
      for (int call = 0; call < 200; ++call)
        EXPECT_EQ(to_doubles(f(ramp({id}, 1), call))[0], id * (id + 1) / 2 * call);
    });
  threads.clear();
  EXPECT_EQ(f.stats().hits + f.stats().misses, 800);
}

TEST(Jit, ClearingFreesTheEntriesAndStartsAfresh) {
  const auto token = std::make_shared<int>();
  const auto backend = [&](trace::Program& program) -> trace::Kernel {
    return [token, run = trace::interpret(program)](Args x, std::span<Var> out) { run(x, out); };
  };
  auto f = jit([](auto x) { return sum(x); }, {.backend = backend, .recompile_limit = 2});
  const Function copy = f;
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(text(copy(ramp({2}))), "1");
    EXPECT_EQ(text(copy(ramp({3}))), "3");
    ASSERT_EQ(copy.compiles().size(), 2);
    EXPECT_TRUE(copy.compiles()[0].dynamic.empty());
    EXPECT_EQ(token.use_count(), 3);
    f.clear();
    EXPECT_EQ(token.use_count(), 1);
    EXPECT_EQ(copy.stats().entries, 0);
  }
  EXPECT_EQ(f.stats().calls_past_limit, 0);
}

} // namespace
} // namespace guardjit::native
