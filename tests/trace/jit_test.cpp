#include <guardjit/jit.h>

#include <gmock/gmock.h>

#include <cmath>
#include <numeric>
#include <set>
#include <thread>

namespace guardjit::native {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;
using trace::Args;
using trace::Exception;

/// Its elements count up from `first`.
Value ramp(const std::vector<std::int64_t>& sizes, double first = 0, DType dtype = DType::Float32) {
  std::vector<double> values(element_count(TensorView::contiguous(dtype, sizes)));
  std::iota(values.begin(), values.end(), first);
  return make_tensor(dtype, sizes, values);
}

std::string text(const Var& value) { return trace::format("{}", value).as_string(); }

std::vector<std::string> guards_of(const Function& f) {
  std::vector<std::string> texts;
  for (const auto compiles = f.compiles(); const Guard& guard : compiles.back().guards)
    texts.push_back(guard.text());
  return texts;
}

std::string break_of(const Function& f) {
  const auto found = f.compiles().back().graph_break;
  return found ? found->reason : "";
}

const auto settings_type = Class::make("Settings", {"scale", "training", "steps", "name"});
Value settings(const Value& scale, bool training = false) {
  return Value::object(settings_type, {{"scale", scale}, {"training", training}, {"steps", 0}});
}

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
  EXPECT_EQ(exp(Var(0)).as_float(), 1);

  assign(slice(a, 1, 1), slice(a, 1, 0, -1));
  EXPECT_EQ(text(a), "float32[2, 3]{0, 0, 1, 3, 3, 4}");
  EXPECT_THAT([&] { a + whole; },
              ThrowsMessage<Error>("add: expected sizes that broadcast, found 3 and 2"));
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

TEST(Journal, WritesAreReplayedOnEveryHit) {
  const auto f = jit([](auto s, auto history, auto x) {
    s.set_attr("steps", s.attr("steps") + 1);
    history.append(sum(x) + s.attr("steps"));
    assign(x, x * 2);
  });
  const Value s = settings(1), history = Value::list(), x = ramp({2});
  for (int call = 0; call < 5; ++call)
    f(s, history, x);
  EXPECT_EQ(text(history), "[2, 4, 7, 12, 21]");
  EXPECT_EQ(f.stats().compiles, 2);
}

TEST(Journal, AWriteShowsThroughEveryAlias) {
  const auto f = jit([](auto a, auto b) {
    a.set_attr("scale", 7);
    return b.attr("scale");
  });
  const Value one = settings(1);
  EXPECT_EQ(f(settings(1), settings(2)).as_int(), 2);
  EXPECT_EQ(f(one, one).as_int(), 7);
  EXPECT_EQ(f(settings(1), settings(3)).as_int(), 3);
}

TEST(Journal, AnArgumentMayLieInWhatIsOverwritten) {
  const auto f = jit([](auto list, auto item) {
    list.erase(0);
    return make_list({item, item});
  });
  for (int call = 0; call < 2; ++call) {
    const Value list = Value::list({ramp({1}, call), 5});
    EXPECT_EQ(text(f(list, list.items()[0])[1]), text(ramp({1}, call)));
  }
}

TEST(Journal, NewObjectsAreRebuiltWithTheirSharing) {
  const auto f = jit([](auto x) {
    const Var inner = make_list({x + 1});
    Var outer = make_dict({{"a", inner}, {"gone", 0}, {"b", inner}});
    outer.erase("gone");
    inner.append(outer.size());
    return outer;
  });
  const Value first = f(ramp({1})), second = f(ramp({1}, 1));
  EXPECT_EQ(text(second), "{a: [float32[1]{2}, 2], b: [float32[1]{2}, 2]}");
  EXPECT_EQ(second["a"].id(), second["b"].id());
  EXPECT_NE(first["a"].id(), second["a"].id());
}

TEST(Journal, KeysFollowEachWrite) {
  const auto f = jit([](auto table) {
    const Var sizes = make_list({table.size()});
    for (const char* key : {"c", "a", "a", "b"}) {
      table.contains(key) ? table.erase(key) : table.set(key, 0);
      sizes.append(table.size());
    }
    trace::comptime([&](trace::Tracer& tracer) {
      const auto before = tracer.checkpoint();
      table.erase("c");
      tracer.restore(before);
    });
    return make_list({sizes, make_list(table.keys())});
  });
  EXPECT_EQ(text(f(Value::dict({{"a", 1}, {"b", 2}}))), "[[2, 3, 2, 3, 2], [c, a]]");
  EXPECT_EQ(text(f(Value::dict({{"a", 1}, {"b", 2}, {"d", 3}}))), "[[3, 4, 3, 4, 3], [d, c, a]]");
}

TEST(Journal, GlobalsAndCells) {
  const Var globals = Value::dict({{"old", 1}}), cell = make_cell();
  const auto f = jit(
      [&] {
        if (globals.contains("old"))
          globals.erase("old");
        globals.set("new", cell.find_attr("contents").is_null());
        if (cell.has_attr("contents"))
          cell.erase_attr("contents");
        else
          cell.set_attr("contents", 1);
      },
      {.globals = {{"globals", globals}, {"cell", cell}}});
  for (int call = 0; call < 6; ++call) {
    f();
    EXPECT_EQ(text(globals), call % 2 ? "{new: false}" : "{new: true}");
  }
  EXPECT_EQ(f.stats().compiles, 3);
  EXPECT_THAT(guards_of(f), Contains(HasSubstr("G['cell']")));
}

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
  EXPECT_THAT(break_of(f), HasSubstr("native.item"));
  const Stack stack = f.compiles()[0].graph_break->stack;
  ASSERT_EQ(stack.size(), 2);
  EXPECT_EQ(stack[0].line, line + 4);
  EXPECT_EQ(stack[1].line, line);

  const auto strict = jit([](auto x) { return item(x); }, {.full_graph = true});
  EXPECT_THAT([&] { strict(ramp({1})); }, ThrowsMessage<TraceError>(HasSubstr("jit_test.cpp")));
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
      EXPECT_THAT(failure->reason, HasSubstr("native.item"));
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

TEST(Objects, MethodsGettersAndBases) {
  static std::shared_ptr<const Class> base, left, right, both;
  const auto chained = [](const std::shared_ptr<const Class>& type, int factor) {
    return trace::function("forward", [&type, factor](auto self, auto x) {
      return self.attr_after(type, "forward")(x) * 10 + factor;
    });
  };
  base = Class::make(
      "Base", {"bias"},
      {{"init", trace::function("init", [](auto self, auto b) { self.set_attr("bias", b); })},
       {"forward",
        trace::function("forward", [](auto self, auto x) { return x + self.attr("bias"); })},
       {"twice", trace::getter("twice", [](auto self) { return self.attr("bias") * 2; })},
       {"flag", false}});
  left = Class::make("Left", {}, {{"forward", chained(left, 1)}}, {base});
  right = Class::make("Right", {}, {{"forward", chained(right, 2)}}, {base});
  both = Class::make("Both", {}, {{"flag", true}}, {left, right});
  EXPECT_THROW(Class::make("Tangled", {}, {}, {base, left}), Error);

  const auto f = jit([](auto layer) {
    const Var twin = layer.type()(layer.attr("twice"));
    return make_list({twin.call("forward", 1), is_instance(layer, *right),
                      layer.attr_after(layer.type(), "flag"), layer.attr("forward")});
  });
  const Var results = f(Value::object(both, {{"bias", 3}}));
  EXPECT_EQ(text(results), "[721, true, false, <bound forward>]");
  EXPECT_EQ(results[3](2).as_int(), 521);
  EXPECT_EQ(break_of(f), "");
  EXPECT_EQ(text(f(Value::object(left, {{"bias", 3}}))), "[71, false, false, <bound forward>]");
}

TEST(Objects, ConstantLikeValuesFold) {
  int runs = 0;
  const auto pattern = [&](const std::string& prefix) {
    const auto match = [&runs, prefix](Args x) {
      return ++runs, Var(x[0].as_string().starts_with(prefix));
    };
    return trace::constants(prefix, {{"match", trace::make_operator({.name = "match",
                                                                     .stage = trace::Stage::Fold,
                                                                     .run = match})},
                                     {"size", prefix.size()}})
        .to<Value>();
  };
  const auto f = jit([](auto p, auto name) { return p.call("match", name) ? p["size"] : 0; });
  const Value conv = pattern("conv");
  EXPECT_EQ(f(conv, "conv1").as_int(), 4);
  EXPECT_EQ(f(conv, "conv1").as_int(), 4);
  EXPECT_EQ(runs, 1);
  EXPECT_EQ(f(conv, "norm").as_int(), 0);
  EXPECT_EQ(f(pattern("co"), "conv1").as_int(), 2);
}

TEST(Objects, WeakReferences) {
  const auto f = jit([](auto holder, auto drop) {
    holder.set("reads", 1);
    if (drop)
      holder.erase("strong");
    const Var found = holder["weak"].referent();
    return found.is_none() ? "dead" : found.attr("scale");
  });
  const auto holder = [](int scale) {
    const Value target = settings(scale);
    return Value::dict({{"strong", target}, {"weak", Value::weak(target)}});
  };
  Value first = holder(1);
  EXPECT_EQ(text(f(first, false)), "1");
  EXPECT_EQ(break_of(f), "");
  first.erase("strong");
  EXPECT_EQ(text(f(first, false)), "dead");
  EXPECT_EQ(text(f(holder(2), true)), "dead");

  const auto refer = jit([](auto x) { return trace::weak(x); });
  refer(first);
  const Value second = holder(3);
  EXPECT_EQ(refer(second).referent().id(), second.id());
}

TEST(Exceptions, AreThrownAgainOnEveryHitAfterTheWrites) {
  const auto f = jit([](auto table, auto x) {
    table.set("seen", x);
    try {
      table["missing"];
    } catch (const Exception& error) {
      throw Exception("ValueError", {trace::format("no {}", error.arguments()[0]), x + 1})
          .from(error);
    }
  });
  for (int call = 0; call < 3; ++call) {
    const Value table = Value::dict();
    try {
      try {
        throw Exception("Outer", {call});
      } catch (const Exception&) {
        f(table, ramp({}, call));
      }
      FAIL();
    } catch (const Exception& error) {
      EXPECT_EQ(error.what(), "ValueError: no missing, " + std::to_string(call + 1));
      EXPECT_TRUE(error.suppresses_context());
      EXPECT_STREQ(error.cause()->what(), "KeyError: missing");
      EXPECT_EQ(error.context()->what(), error.cause()->what());
      EXPECT_EQ(error.context()->context()->arguments()[0].as_int(), call);
    }
    EXPECT_EQ(table.size(), 1);
  }
  EXPECT_EQ(f.stats().hits, 2);
  EXPECT_EQ(break_of(f), "");
  EXPECT_NO_THROW(f(Value::dict({{"missing", 1}}), ramp({})));
}

TEST(Printing, IsDeferredWithTheValuesOfTheMoment) {
  std::vector<std::string> lines;
  const Var print =
      trace::printer("print", [&](const std::string& line) { lines.push_back(line); });
  const auto body = [&](auto x, auto step) {
    const Var all = make_list({x});
    print("{:03} {}", step, all);
    assign(x, 9);
    all.append(1);
    return trace::format("{} then", x) + "!";
  };
  const auto f = jit(body);
  f(ramp({1}), 1);
  EXPECT_EQ(text(f(ramp({1}, 4), 2)), "float32[1]{9} then!");
  EXPECT_THAT(lines, ElementsAre("001 [float32[1]{0}]", "002 [float32[1]{4}]"));
  EXPECT_EQ(f.stats().hits, 1);
  EXPECT_EQ(break_of(f), "");

  jit(body, {.substitutes = {{"print", trace::function("skip", [](Args) {})}}})(ramp({1}), 3);
  EXPECT_EQ(lines.size(), 2);
  EXPECT_THAT([] { trace::format("{:d}", "a"); },
              ThrowsMessage<Exception>(HasSubstr("ValueError")));
}

TEST(Random, DrawsAreFreshOnEveryHit) {
  const auto f = jit([](auto x, auto random) {
    random.call("random");
    const Var state = random.call("getstate");
    const Var first = random.call("randint", 1, 1000);
    random.call("setstate", state);
    return make_list(
        {x * random.call("uniform", -1, 1) + first, make_random(first).call("random")});
  });
  const Value cached = Value::random(1), eager = Value::random(1);
  std::set<std::string> results;
  for (int call = 0; call < 4; ++call) {
    const std::string result = text(f(ramp({2}), cached));
    EXPECT_EQ(result, text(f.eager(ramp({2}), eager)));
    results.insert(result);
  }
  EXPECT_EQ(results.size(), 4);
  EXPECT_EQ(f.stats().hits, 3);
  EXPECT_EQ(break_of(f), "");
}

TEST(Random, AMethodMayOutliveTheTraceThatFirstMetIt) {
  const auto f = jit([](auto random) { return random.attr("random"); }, {.full_graph = true});
  const Var draw = f(Value::random(1));
  EXPECT_EQ(draw().as_float(), Var(Value::random(1)).call("random").as_float());
}

TEST(Gradients, ForwardAndBackwardShareOneGraph) {
  const auto f = jit([](auto x, auto w, auto log) {
    const trace::Differentiable product = {"product",
                                           [](trace::Context& context, Args in) {
                                             context.save({});
                                             context.save({in[0], in[1]});
                                             context.mark_non_differentiable(1);
                                             EXPECT_THROW(context.queue_callback({}), Error);
                                             return std::vector{in[0] * in[1], in[0] > 0};
                                           },
                                           [&](const trace::Context& context, Args out) {
                                             context.queue_callback([&] { log.append("after"); });
                                             log.append(context.needs_input_grad(1));
                                             return std::vector{out[0] * context.saved()[1],
                                                                out[0] * context.saved()[0]};
                                           }};
    trace::Gradients gradients;
    const auto input = gradients.watch(x);
    const auto scaled = gradients.apply(product, {input, w});
    const auto masked = gradients.apply(product, {scaled[0], scaled[1]});
    gradients.backward(gradients.apply(product, {masked[0], input})[0], 1);
    return gradients.gradient(input);
  });
  f(ramp({3}), ramp({3}), Value::list());
  const Value log = Value::list();
  // Of w * x * x where x > 0.
  EXPECT_EQ(text(f(ramp({3}, 0), ramp({3}, 4), log)), "float32[3]{0, 10, 24}");
  EXPECT_EQ(text(log), "[true, false, false, after, after, after]");
  EXPECT_EQ(f.stats().hits, 1);
  EXPECT_EQ(break_of(f), "");
}

class Regions : public testing::Test {
protected:
  static Value layers(std::initializer_list<double> scales) {
    Value list = Value::list();
    for (const double scale : scales)
      list.append(Value::dict({{"w", ramp({2}, scale + double(list.size()))}, {"scale", scale}}));
    return list;
  }
  /// Returns how many times the block was traced.
  template <class... Values>
  static std::size_t check(const Function& f, const Values&... values) {
    const std::string result = text(f(values...));
    EXPECT_EQ(result, text(f.eager(values...)));
    EXPECT_EQ(break_of(f), "");
    return f.compiles().back().regions_traced;
  }

  const Function block =
      jit([](auto x, auto layer) { return x * layer["w"] / x.size(0) + layer["scale"]; });
  const Function stack = jit([this](Var x, auto all) {
    for (const Var& layer : all.items())
      x = block(x, layer);
    return x;
  });
};

TEST_F(Regions, AreTracedOnceAndGuardedAtEachCall) {
  EXPECT_EQ(check(stack, ramp({3, 2}), layers({1, 1, 1, 1})), 1);
  EXPECT_EQ(stack.compiles()[0].regions_reused, 3);
  EXPECT_EQ(check(stack, ramp({5, 2}), layers({1, 1, 1, 1})), 1);
  check(stack, ramp({7, 2}), layers({1, 1, 1, 1}));
  EXPECT_EQ(stack.stats().compiles, 2);
  EXPECT_EQ(check(stack, ramp({7, 2}), layers({1, 1, 2, 1})), 2);
  EXPECT_THAT(stack.compiles().back().dynamic,
              Contains(Source::local("arg1").item(2).item("scale")));
  EXPECT_EQ(block.stats().compiles, 0);
}

TEST_F(Regions, AreTracedAgainWhereReuseWouldBeWrong) {
  const auto writes = jit([&](auto x, auto all) {
    const Var first = block(x, all[0]);
    all[1].set("w", x);
    return block(first, all[1]);
  });
  EXPECT_EQ(check(writes, ramp({2}), layers({1, 1})), 2);

  const auto captures = jit([](auto x, auto all) {
    Var w = all[0]["w"];
    const auto scale = jit([&](auto y) { return y * w; });
    const Var first = scale(x);
    w = all[1]["w"];
    return scale(first);
  });
  EXPECT_EQ(check(captures, ramp({2}), layers({1, 1})), 2);

  const auto overlaps = jit([&](auto x, auto all) {
    const Var first = block(all[0]["w"], all[0]);
    return first + block(x, all[1]);
  });
  EXPECT_EQ(check(overlaps, ramp({2}, 5), layers({1, 1})), 2);
}

TEST_F(Regions, ClosuresSeeTheirVariablesChange) {
  const auto f = jit([](Var x, auto all) {
    Var factor;
    const auto scale = jit([&](auto y) { return y * factor; });
    const auto shift = jit([](auto y) { return y + 1; });
    for (const Var& layer : all.items()) {
      factor = layer["scale"] * 2;
      x = shift(scale(x));
    }
    return x;
  });
  EXPECT_EQ(check(f, ramp({2}), layers({1, 2, 3})), 4);
  EXPECT_EQ(f.compiles()[0].regions_reused, 2);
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

} // namespace
} // namespace guardjit::native
