#include "support.h"

namespace guardjit::native {
namespace {

TEST(CapturedValues, EachReadOfADeclaredGlobalIsGuarded) {
  Value inner, list, object, options;
  const auto add_item = [&] { list.append(5); };
  const auto set_lr = [&] { options.set("lr", 9.0); };
  const auto add_key = [&] { options.set("new", 1); };
  const auto set_scale = [&] { object.set_attr("scale", 3); };
  const std::pair<std::function<Var()>, std::function<void()>> cases[] = {
      {[&] { return options["lr"]; }, set_lr},
      {[&] { return options["lr"].as_float() > 1; }, set_lr},
      {[&] { return *options.find("lr"); }, set_lr},
      {[&] { return options.items()[0]; }, set_lr},
      {[&] { return options.find("new") != nullptr; }, add_key},
      {[&] { return options.size(); }, add_key},
      {[&] { return options.keys().back(); }, add_key},
      {[&] { return options["inner"]["name"]; }, [&] { inner.set("name", "b"); }},
      {[&] { return options["inner"]["name"]; },
       [&] { options.set("inner", Value::dict({{"name", "c"}})); }},
      {[&] { return Var(options["inner"])["name"]; }, [&] { inner.set("name", "b"); }},
      {[&] { return options["list"][-1]; }, add_item},
      {[&] { return options["list"].items().size(); }, add_item},
      {[&] { return options["list"].to_constant().text(); }, add_item},
      {[&] { return options["object"].attr("scale"); }, set_scale},
      {[&] { return *options["object"].slot(0); }, set_scale},
      {[&] { return options["object"].find_attr("name") != nullptr; },
       [&] { object.set_attr("name", "n"); }},
      {[&] { return options["weak"].referent().has_identity(); },
       [&] { options.erase("list"), list = {}; }},
      {[&] { return sum(Var(options["w"])); }, [&] { options.set("w", ramp({2}, 5)); }},
      {[&] { return sum(Var(options["w"])); }, [&] { data_of<float>(options["w"])[0] = 4; }},
  };
  for (const auto& [read, change] : cases) {
    inner = Value::dict({{"name", "a"}});
    list = Value::list({1, 2});
    object = settings(2);
    options = Value::dict({{"lr", 0.5},
                           {"inner", inner},
                           {"list", list},
                           {"object", object},
                           {"weak", Value::weak(list)},
                           {"w", ramp({2})}});
    const auto f =
        jit([&] { return read(); }, {.full_graph = true, .globals = {{"options", options}}});
    const std::string before = text(f());
    SCOPED_TRACE(testing::PrintToString(guards_of(f)));
    EXPECT_EQ(text(f()), before);
    EXPECT_EQ(f.stats().compiles, 1);
    change();
    EXPECT_EQ(text(f()), text(f.eager()));
    EXPECT_NE(text(f()), before);
  }
}

TEST(CapturedValues, AHandleStandsForASourceOnlyWhileThatLeadsToIt) {
  Value inner = Value::dict({{"n", 1}}), options = Value::dict({{"inner", inner}});
  const auto f =
      jit([&] { return options["inner"].size(), inner["n"]; }, {.globals = {{"options", options}}});
  EXPECT_EQ(f().as_int(), 1);
  options.set("inner", Value::dict({{"n", 1}}));
  inner.set("n", 2);
  EXPECT_EQ(f().as_int(), 2);
}

TEST(CapturedValues, AreGuardedInRegionsAndAfterACheckpoint) {
  Value options = Value::dict({{"inner", Value::dict({{"n", 1}})}});
  const auto region = jit([&](auto x) { return x * options["inner"]["n"]; });
  const auto f = jit(
      [&](auto x) {
        trace::comptime([&](trace::Tracer& tracer) {
          tracer.attempt([&] { item(x * options["inner"]["n"]); });
        });
        return region(region(x));
      },
      {.full_graph = true, .globals = {{"options", options}}});
  EXPECT_EQ(text(f(ramp({1}, 1))), "float32[1]{1}");
  EXPECT_EQ(f.compiles()[0].regions_reused, 1);
  options["inner"].set("n", 3);
  EXPECT_EQ(text(f(ramp({1}, 1))), "float32[1]{9}");
}

TEST(CapturedValues, BreakTheGraphWhereNoHitCouldFollow) {
  Value state = Value::dict({{"n", 0}, {"w", ramp({1})}}), undeclared = Value::list({0});
  const std::pair<std::function<Var()>, const char*> cases[] = {
      {[&] { return state.set("n", state["n"].as_int() + 1), state["n"]; }, "writes to G['state']"},
      {[&] { return Var(state).set("n", Var(state)["n"] + 1), state["n"]; },
       "misses a pending write by reading G['state']"},
      {[&] { return int(++data_of<float>(state["w"])[0]); }, "the tensor G['state']['w']"},
      {[&] { return undeclared.set(0, undeclared[0].as_int() + 1), undeclared[0]; },
       "declared globals"},
  };
  for (const auto& [count, reason] : cases) {
    state.set("n", 0);
    const auto body = [&] { return count(); };
    const auto f = jit(body, {.globals = {{"state", state}}});
    for (int call = 1; call <= 3; ++call)
      EXPECT_EQ(f().as_int(), call) << reason;
    const auto strict = jit(body, {.full_graph = true, .globals = {{"state", state}}});
    EXPECT_THAT([&] { strict(); }, ThrowsMessage<TraceError>(HasSubstr(reason)));
  }
}

TEST(CapturedValues, ThoseThatTheFunctionMakesArePlainData) {
  const auto f = jit(
      [](auto x) {
        Value table = Value::dict({{"sizes", Value::list({2})}});
        table["sizes"].append(to_doubles(ramp({2}, 3))[1]);
        return x * table["sizes"][1];
      },
      {.full_graph = true});
  EXPECT_EQ(f(2).as_float(), 8);
}

} // namespace
} // namespace guardjit::native
