#include <guardjit/context/compile_context.h>
#include <guardjit/context/tracing_context.h>

#include <gmock/gmock.h>

#include <map>
#include <thread>

namespace guardjit {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Optional;

StackFrame line(std::uint32_t number) { return {"model.py", number, "forward"}; }
Guard is_none(const char* local) { return {Source::local(local), IsNone{}}; }

// Neither a half-filled id nor a snapshot of another context can be written down.
static_assert(!std::is_default_constructible_v<CompileId>);
static_assert(!std::is_constructible_v<CompileId, int>);
template <class Context, class Other>
constexpr bool kRestores =
    std::is_invocable_v<decltype(&Context::restore), Context, typename Other::Snapshot>;
static_assert(kRestores<ModuleContext, ModuleContext>);
static_assert(!kRestores<ModuleContext, GlobalContext> && !kRestores<GuardsContext, ModuleContext>);

TEST(CompileId, PrintsAndParsesEachForm) {
  const std::pair<CompileId, const char*> cases[] = {
      {CompileId(3, 14), "3/14"},
      {CompileId::autograd(5), "!5"},
      {CompileId::autograd(0, {{1, 2}}), "!0/1/2"},
  };
  for (const auto& [id, text] : cases) {
    EXPECT_EQ(id.text(), text);
    EXPECT_EQ(CompileId::parse(text).value(), id);
  }
  EXPECT_EQ(CompileId::parse("!007/01/00")->text(), "!7/1/0");
}

TEST(CompileId, RefusesAnythingElse) {
  for (const std::string text :
       {"", "1", "1/", "/1", "1/2/3", "!", "!1/", "!1/2", "!1/2/3/4", "!!1", "-1/2", "+1/2", " 1/2",
        "1/2_1", "1/2\n", "!1\n", "\u0661/2", "18446744073709551616/0"}) {
    const auto id = CompileId::parse(text);
    ASSERT_FALSE(id) << text;
    EXPECT_EQ(id.error().what(), "Invalid compile_id '" + text + "'");
  }
}

TEST(TraceId, ShowsOnlyLaterAttempts) {
  EXPECT_EQ((TraceId{{1, 2}, 0}).text(), "1/2");
  EXPECT_EQ((TraceId{{1, 2}, 3}).text(), "1/2_3");
}

TEST(GuardsContext, DiffIsOneSidedAndEqualityIsNot) {
  GuardsContext context;
  context.guards.add(is_none("a"));
  const auto before = context.checkpoint();
  EXPECT_TRUE(before == context.checkpoint());
  context.guards.add(is_none("b"));
  const auto after = context.checkpoint();

  EXPECT_TRUE(after.diff(before) == GuardsSet{is_none("b")});
  EXPECT_FALSE(before.diff(after));
  EXPECT_FALSE(before == after);
  EXPECT_FALSE(after == before);
}

TEST(GuardsContext, RestoresOneSnapshotManyTimesRelationalGuardsToo) {
  GuardsContext context;
  context.guards.add(is_none("a"));
  const auto snapshot = context.checkpoint();
  for (int round = 0; round < 2; ++round) {
    context.guards.add(is_none("b"));
    context.guards.add(Source::local("a"), DuplicateInputs{Source::local("b")});
    context.restore(snapshot);
    EXPECT_TRUE(context.guards == GuardsSet{is_none("a")});
  }
}

TEST(ModuleContext, ComparesNamesAndRestoresValues) {
  ModuleContext context;
  context.modules["encoder"] = 1;
  const auto before = context.checkpoint();
  context.modules["encoder"] = 2;
  EXPECT_TRUE(before == context.checkpoint());

  context.modules["decoder"] = 3;
  const auto after = context.checkpoint();
  EXPECT_THAT(after.diff(before), Optional(ElementsAre("decoder")));
  EXPECT_FALSE(before.diff(after));
  EXPECT_FALSE(before == after);
  EXPECT_FALSE(after == before);

  context.restore(before);
  EXPECT_EQ(context.modules.at("encoder"), Constant(1));
  context.modules["head"] = 4;
  EXPECT_THAT(context.checkpoint().diff(before), Optional(ElementsAre("head")));
}

class Globals : public ::testing::Test {
protected:
  Globals() {
    for (const char* name : {"grad_enabled", "autocast_enabled", "autocast_cpu_enabled",
                             "autocast_gpu_dtype", "autocast_cpu_dtype", "autocast_cache_enabled"})
      save(name);
  }

  void save(const char* name) {
    context.settings[name] = {[this, name](const Constant& value) { host[name] = value; }, true};
  }

  void expect_refusal(const char* message) {
    const auto snapshot = context.checkpoint();
    context.settings.clear();
    const Status status = context.restore(snapshot);
    ASSERT_FALSE(status);
    EXPECT_THAT(status.error().what(), HasSubstr(message));
    EXPECT_TRUE(context.settings.empty());
    EXPECT_TRUE(host.empty());
  }

  std::map<std::string, Constant> host;
  GlobalContext context;
};

TEST_F(Globals, RestoreSetsWhatWasSavedNotWhatIsLive) {
  const auto snapshot = context.checkpoint();
  context.settings.at("grad_enabled").value = false;
  EXPECT_TRUE(snapshot == context.checkpoint());
  ASSERT_TRUE(context.restore(snapshot));
  EXPECT_EQ(host.size(), 6U);
  EXPECT_EQ(host.at("grad_enabled"), Constant(true));
  EXPECT_EQ(context.settings.at("grad_enabled").value, Constant(true));
}

TEST_F(Globals, MissingSettingChangesNothing) {
  context.settings.erase("grad_enabled");
  expect_refusal("'grad_enabled' was not saved");
}

TEST_F(Globals, UnknownSettingChangesNothing) {
  save("rounding");
  expect_refusal("'rounding' is not a known setting");
}

TEST_F(Globals, MissingSetterChangesNothing) {
  context.settings.at("grad_enabled").set = nullptr;
  expect_refusal("'grad_enabled' has no setter");
}

TEST_F(Globals, HostMayNameItsOwn) {
  context.required = {"rounding"};
  context.settings.clear();
  save("rounding");
  ASSERT_TRUE(context.restore(context.checkpoint()));
  EXPECT_EQ(host.at("rounding"), Constant(true));
}

template <class Context>
void expect_ambient() {
  EXPECT_THROW(Context::get(), Error);
  Context outer, inner;
  {
    const typename Context::Scope scope(&outer);
    for (Context* context : {&inner, static_cast<Context*>(nullptr)}) {
      const typename Context::Scope nested(context);
      EXPECT_EQ(Context::try_get(), context);
    }
    EXPECT_EQ(&Context::get(), &outer);
    std::thread([] { EXPECT_EQ(Context::try_get(), nullptr); }).join();
  }
  EXPECT_EQ(Context::try_get(), nullptr);
}

TEST(Ambient, CompileContextNestsPerThread) { expect_ambient<CompileContext>(); }
TEST(Ambient, TracingContextNestsPerThread) { expect_ambient<TracingContext>(); }

TEST(CompileContext, GivesTheCurrentIds) {
  EXPECT_FALSE(CompileContext::current_trace_id());
  CompileContext context(CompileId(1, 2));
  const CompileContext::Scope scope(&context);
  ++context.attempt;
  EXPECT_EQ(CompileContext::current_compile_id(), CompileId(1, 2));
  EXPECT_EQ(CompileContext::current_trace_id().value().text(), "1/2_1");

  CompileContext nameless;
  const CompileContext::Scope nested(&nameless);
  EXPECT_FALSE(CompileContext::current_compile_id());
  EXPECT_FALSE(CompileContext::current_trace_id());
}

TEST(OutsideTracing, ThereIsNoStackAndNoStridesReport) {
  EXPECT_TRUE(TracingContext::extract_stack().empty());
  EXPECT_EQ(TracingContext::StridesReport().get(), nullptr);
}

class Tracing : public ::testing::Test {
protected:
  TracingContext context;
  TracingContext::Scope scope{&context};
  UserStack& stack = context.user_stack;
  const GuardsSet& guards = context.guards_context.guards;
};

TEST_F(Tracing, LeavingCleansUpThatContextsShapes) {
  struct Shapes : ShapeEnvironment {
    void clean_up() noexcept override { ++cleanups; }
    int cleanups = 0;
  };
  const auto shapes = std::make_shared<Shapes>();
  TracingContext inner;
  inner.shape_environment = shapes;
  {
    const TracingContext::Scope nested(&inner);
    {
      const TracingContext::Scope masked(nullptr);
    }
    EXPECT_EQ(shapes->cleanups, 0);
  }
  EXPECT_EQ(shapes->cleanups, 1);
}

TEST_F(Tracing, GuardsGetTheStacksThatTheyLack) {
  const auto call = stack.enter(line(1));
  stack.set_location(line(2));
  EXPECT_TRUE(context.add_guard(Source::local("a"), IsNone{}));
  EXPECT_TRUE(context.add_guard(Guard(Source::local("b"), IsNone{}, {line(9)})));
  stack.set_location(line(3));
  EXPECT_FALSE(context.add_guard(is_none("a")));

  ASSERT_EQ(guards.size(), 2U);
  EXPECT_EQ(guards[0].user_stack(), (Stack{line(1), line(2)}));
  EXPECT_EQ(guards[1].user_stack(), Stack{line(9)});
  EXPECT_THAT(guards[0].framework_stack().at(0).file, HasSubstr("context_test.cpp"));
}

TEST_F(Tracing, SkippingInstallsNests) {
  {
    const auto outer = context.guards_context.skip_install();
    {
      const auto inner = context.guards_context.skip_install();
    }
    EXPECT_FALSE(context.add_guard(is_none("a")));
    EXPECT_FALSE(context.add_guard(Source::local("a"), IsNone{}));
    EXPECT_TRUE(guards.empty());
  }
  EXPECT_TRUE(context.add_guard(is_none("a")));
}

TEST_F(Tracing, ClearEmptiesOnlyGlobalsAndInlining) {
  context.add_guard(is_none("a"));
  context.module_context.modules["encoder"] = 1;
  context.global_context.settings["grad_enabled"] = {};
  context.inlining_cache["f"] = 1;
  context.traced_code.emplace_back("f");
  context.clear();
  EXPECT_TRUE(context.global_context.settings.empty());
  EXPECT_TRUE(context.inlining_cache.empty());
  EXPECT_EQ(guards.size(), 1U);
  EXPECT_EQ(context.module_context.modules.size(), 1U);
  EXPECT_EQ(context.traced_code.size(), 1U);
}

TEST_F(Tracing, PatchIsUndoneByAnException) {
  auto& names = context.backend.graph_names;
  names = {"forward"};
  try {
    const Patch patch(names, {"backward"});
    EXPECT_THAT(names, ElementsAre("backward"));
    throw Error("stop");
  } catch (const Error&) {
    EXPECT_THAT(names, ElementsAre("forward"));
  }
}

TEST_F(Tracing, EachStridesReportLendsAFreshList) {
  {
    TracingContext::StridesReport outer;
    context.output_strides()->emplace_back();
    {
      TracingContext::StridesReport inner;
      EXPECT_EQ(context.output_strides(), inner.get());
      EXPECT_TRUE(inner.get()->empty());
    }
    EXPECT_EQ(context.output_strides(), outer.get());
    EXPECT_EQ(outer.get()->size(), 1U);
  }
  EXPECT_EQ(context.output_strides(), nullptr);
}

TEST_F(Tracing, EnteringACallBlanksTheLocation) {
  stack.set_location(line(1));
  {
    const auto call = stack.enter(line(2));
    EXPECT_EQ(TracingContext::extract_stack(), Stack{line(2)});
    stack.set_location(line(3));
    EXPECT_EQ(TracingContext::extract_stack(), (Stack{line(2), line(3)}));
    const auto frameless = stack.enter();
    EXPECT_EQ(TracingContext::extract_stack(), Stack{line(2)});
  }
  EXPECT_EQ(TracingContext::extract_stack(), Stack{line(1)});
}

TEST_F(Tracing, HidingCoversFramesAndLocation) {
  const auto call = stack.enter(line(1));
  stack.set_location(line(2));
  {
    const auto hidden = stack.hide();
    EXPECT_TRUE(stack.extract().empty());
  }
  EXPECT_EQ(stack.extract(), (Stack{line(1), line(2)}));
}

/// The stack of the error that escapes `body`, which runs in a call at line 1.
template <class Body>
std::optional<Stack> stack_of_error(Body body) {
  try {
    const auto call = TracingContext::get().user_stack.enter(line(1));
    with_user_stack(body);
  } catch (const TraceError& error) {
    return error.user_stack();
  }
  return std::nullopt;
}

TEST_F(Tracing, ErrorsKeepTheInnermostStack) {
  const auto fail = [] { throw std::domain_error("no"); };
  EXPECT_EQ(stack_of_error(fail), Stack{line(1)});
  EXPECT_EQ(stack_of_error([&] {
              const auto call = stack.enter(line(2));
              with_user_stack(fail);
            }),
            (Stack{line(1), line(2)}));
  EXPECT_EQ(stack_of_error([&] {
              const auto hidden = stack.hide();
              throw TraceError("no");
            }),
            Stack{});
}

TEST_F(Tracing, ForeignErrorsStayReachable) {
  try {
    with_user_stack([] { throw std::domain_error("no"); });
    FAIL();
  } catch (const TraceError& error) {
    EXPECT_STREQ(error.what(), "no");
    EXPECT_THROW(std::rethrow_if_nested(error), std::domain_error);
  }
}

TEST_F(Tracing, RefusedGuardSaysWhereTheProgramWas) {
  EXPECT_EQ(stack_of_error([&] {
              const auto call = stack.enter(line(2));
              context.add_guard(Source::root(SourceKind::Constant, "c"), IsNone{});
            }),
            (Stack{line(1), line(2)}));
}

} // namespace
} // namespace guardjit
