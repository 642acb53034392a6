#include "support.h"

namespace guardjit::native {
namespace {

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

TEST(Journal, AnOperatorThatThrowsLeavesWhatEagerCodeWould) {
  const Var nonzero = trace::make_operator(
      {.name = "mine.nonzero",
       .run = [](Args x) { return item(sum(x[0])) == 0 ? throw Error("zero") : clone(x[0]); },
       .infer = [](Args x) { return info_of(x[0]); }});
  const auto f = jit(
      [&](auto x, auto log) {
        log.append("start");
        for (int i = 0; i < 3; ++i) {
          exp(x);
          log.append(make_list({nonzero(x) * 10}));
          assign(x, x - 1);
          log.erase(0);
        }
      },
      {.full_graph = true});
  // The first call compiles, and the last does not throw.
  for (const double start : {1, 0, 1, 2, 3}) {
    const auto outcome = [&](const auto& call) {
      const Value x = ramp({1}, start), log = Value::list({7});
      std::string thrown;
      try {
        call(x, log);
      } catch (const Error& error) {
        thrown = error.what();
      }
      EXPECT_EQ(thrown, start < 3 ? "zero" : "");
      return text(x) + text(log);
    };
    EXPECT_EQ(outcome(f), outcome([&](const auto&... x) { f.eager(x...); }));
  }
  EXPECT_EQ(f.stats().compiles, 1);
}

TEST(Journal, AKernelThatThrowsHasFailedAtItsFirstNode) {
  const auto backend = [](trace::Program&) -> trace::Kernel {
    return [](Args, std::span<Var> outputs) { throw std::length_error(text(outputs.size())); };
  };
  const auto f = jit(
      [](auto x, auto log) {
        log.append("before");
        log.append(x + 1);
      },
      {.backend = backend});
  const Value log = Value::list();
  for (int call = 0; call < 2; ++call)
    EXPECT_THAT([&] { f(ramp({1}), log); }, ThrowsMessage<std::length_error>("1"));
  EXPECT_EQ(text(log), "[before, before]");
}

} // namespace
} // namespace guardjit::native
