#include "support.h"

#include <fmt/format.h>

namespace guardjit::native {
namespace {

/// What the call throws, with this file's path and `line` taken out of it.
std::string thrown_by(const std::function<void()>& call, int line = 0) {
  try {
    call();
  } catch (const std::exception& error) {
    std::string message = error.what();
    for (const auto& [from, to] :
         {std::pair{fmt::format("{}:{}", __FILE__, line), "HERE"}, {std::to_string(line), "HERE"}})
      while (line != 0 && message.find(from) != std::string::npos)
        message.replace(message.find(from), from.size(), to);
    return message;
  }
  return "nothing";
}

using trace::Body;

/// The body must fit on one line. It is wrapped there, as compilers differ on the line of a longer
/// call.
struct Case {
  Case(Body function, Value x, Value y, std::string message)
      : body(std::move(function)), x(std::move(x)), y(std::move(y)), message(std::move(message)),
        line(int(body.where.line())) {}

  Function wrap(bool full_graph) const {
    return jit(body, {.name = "step", .arguments = {"x", "y"}, .full_graph = full_graph});
  }
  std::string thrown(const Function& f) const {
    return thrown_by([&] { f(x, y); }, line);
  }

  Body body;
  Value x, y;
  std::string message;
  int line;
};

TEST(Messages, ABreakSaysWhatTheFunctionDidAndWhere) {
  const Value one = ramp({1}), random = Value::random(1);
  const Case cases[] = {
      Case(Body([](Var x, Var y) { return sum(x) > 2 ? x : y; }), one, 0,
           "the function branches on the data of a tensor (from line HERE)\n"
           "  at or after HERE in step"),
      Case(Body([](Var x, Var y) { return x ? x : y; }), one, 0,
           "the function branches on the data of a tensor (L['x'])\n"
           "  in step, which is wrapped at HERE"),
      Case(Body([](Var x, Var) { return item(x); }), one, 0,
           "cannot trace item, which reads the data of a tensor\n  at HERE in step"),
      Case(Body([](Var x, Var) { return Var((2 * x.call("random")).as_float()); }), random, 0,
           "the function needs the value of a float (from line HERE), which is known only when it "
           "runs\n  at HERE in step"),
      Case(Body([](Var x, Var) { return Var((x + 1).to<Value>()); }), one, 0,
           "the function asks for the host's own value behind a tensor (from line HERE); keep it "
           "in a Var\n  at or after HERE in step"),
  };
  for (const Case& each : cases) {
    EXPECT_EQ(each.thrown(each.wrap(true)), "step: graph break: " + each.message);
    const Function f = each.wrap(false);
    EXPECT_EQ(each.thrown(f), "nothing");
    EXPECT_EQ(thrown_by([&] { throw Error(f.compiles()[0].graph_break->text()); }, each.line),
              each.message);
  }
}

TEST(Messages, AnErrorHasItsTracebackOnlyOutsideTheFunction) {
  const Value three = ramp({3});
  const std::string after_break = "\nThe function ran eagerly because of a graph break\n  at";
  const Case cases[] = {
      Case(Body([](Var x, Var y) { return x[y]; }), Value::dict(), "lr", "KeyError: lr\n  at"),
      Case(Body([](Var x, Var y) { return x[y]; }), Value::list(), 3, "IndexError: 3\n  at"),
      Case(Body([](Var x, Var) { return x.attr("shape"); }), three, 0,
           "AttributeError: tensor has no attribute shape\n  at"),
      Case(Body([](Var x, Var) { return Var(x.as_float()); }), three, 0,
           "TypeError: expected a number, found tensor\n  at"),
      Case(Body([](Var x, Var y) { return x % y; }), three, 2,
           "TypeError: operator% cannot take a tensor and an int\n  at"),
      Case(Body([](Var x, Var y) { return x.call("randint", y); }), Value::random(1), 2,
           "TypeError: randint takes (int, int)\n  at"),
      Case(Body([](Var x, Var y) { return x + y; }), three, ramp({2}),
           "operator+: expected sizes that broadcast, found 3 and 2\n  at"),
      Case(Body([](Var x, Var y) { return slice(x, 0, y); }), three, "a",
           "slice: expected an integer, found str\n  at"),
      Case(Body([](Var x, Var y) { return x * y; }), three, Value::list(),
           "operator*: expected a tensor, found list" + after_break),
      Case(Body([](Var x, Var y) { return x > y ? x : y; }), three, 0,
           "expected a tensor of one element as a condition or a number, found 3 elements" +
               after_break + " or after"),
  };
  for (const Case& each : cases) {
    const Function f = each.wrap(false);
    for (int call = 0; call < 2; ++call)
      EXPECT_EQ(each.thrown(f), each.message + " HERE in step");
    const std::string bare = each.message.substr(0, each.message.find('\n'));
    EXPECT_EQ(thrown_by([&] { f.eager(each.x, each.y); }), bare);

    // After the break, `f` is compiled on its own, and its caller runs eagerly.
    const Function catches = jit([&](Var x, Var y, Var breaks) {
      if (breaks)
        trace::graph_break("asked for");
      try {
        return f(x, y);
      } catch (const std::exception& error) {
        return Var(error.what());
      }
    });
    for (const bool breaks : {false, true})
      EXPECT_EQ(catches(each.x, each.y, breaks).as_string(), bare);
  }
}

TEST(Messages, WhatTheFunctionThrowsItselfKeepsItsType) {
  struct Mine : Error {
    using Error::Error;
  };
  const Function f = jit([](const Var& is_mine) {
    if (is_mine)
      throw Mine("mine");
    throw Exception("ValueError", {"bad"});
  });
  EXPECT_THAT([&] { f(true); }, ThrowsMessage<Mine>("mine"));
  EXPECT_THAT([&] { f(false); }, ThrowsMessage<Exception>(testing::StrEq("ValueError: bad")));
}

template <class T>
struct Layer {
  static std::function<Var(Var)> forward(const T& x, const T& y) { return x - y, nullptr; }
  static constexpr int kLine = __LINE__ - 1;
};

TEST(Messages, EachFrameNamesItsFunction) {
  const int line = __LINE__ + 1;
  const Var helper = trace::function("helper", [](Var x, Var y) { Layer<Var>::forward(x, y); });
  const Function inner = jit([&](Var, Var x, Var y) { helper(x, y); }, {.name = "inner"});
  const Function outer = jit([&](Var x, Var y) { inner(0, x, y); }, {.name = "outer"});
  EXPECT_EQ(thrown_by([&] { outer(ramp({3}), ramp({2})); }),
            fmt::format("operator-: expected sizes that broadcast, found 3 and 2\n"
                        "  at {0}:{1} in outer\n  at {0}:{2} in inner\n  at {0}:{3} in forward",
                        __FILE__, line + 2, line + 1, Layer<Var>::kLine));
}

TEST(Messages, NoFrameIsTheLibrarys) {
  const Value options = Value::dict({{"n", 2}});
  const Function constant = jit([](Var n) { return n + 1; });
  const trace::Differentiable twice = {
      "twice", [](trace::Context&, Args x) { return std::vector{x[0] + x[1]}; },
      [](const trace::Context&, Args g) { return std::vector{g[0], g[0]}; }};
  const Function f = jit(
      [&](Var x, Var n, Var gradient) {
        trace::Gradients gradients;
        const auto input = gradients.watch(x * options["n"]);
        gradients.backward(gradients.apply(twice, {input, input})[0], gradient);
        trace::Tracer::get().is_symbolic(n);
        return gradients.gradient(input) * constant(1);
      },
      {.full_graph = true, .globals = {{"options", options}}});
  EXPECT_EQ(text(f(ramp({1}), 1, ramp({1}, 1))), "float32[1]{4}");
  int frames = 0;
  for (const auto compiles = f.compiles(); const Guard& guard : compiles[0].guards)
    for (const StackFrame& frame : guard.user_stack())
      EXPECT_EQ((++frames, frame.file), __FILE__) << guard.text();
  EXPECT_GT(frames, 0);
}

} // namespace
} // namespace guardjit::native
