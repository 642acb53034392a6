#include "support.h"

#include <set>

namespace guardjit::native {
namespace {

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

} // namespace
} // namespace guardjit::native
