// Random programs run on two equal worlds, one eagerly and one through the cache, while both
// change.

#include "random_program.h"

#include <guardjit/jit/engine.h>

#include <gmock/gmock.h>

#include <set>

namespace guardjit::native {
namespace {

constexpr int kCallsPerProgram = 20;
// A sanitized build is far slower here, so it runs fewer programs, and none with guards left out.
#ifdef __SANITIZE_ADDRESS__
constexpr int kPrograms = 80;
#else
constexpr int kPrograms = 500;
#endif

/// GUARDJIT_TEST_EFFORT=100 tries a hundred times as many.
int programs() {
  const char* effort = std::getenv("GUARDJIT_TEST_EFFORT");
  return kPrograms * (effort ? std::stoi(effort) : 1);
}

struct Tally {
  std::size_t calls = 0, graph_hits = 0, compiles = 0, breaks = 0, exceptions = 0, reuses = 0;
  std::set<std::string_view> guards;
};

/// A program on a world of its own.
class Subject {
public:
  Subject(std::uint64_t seed, trace::Backend backend)
      : world(seed), inner_{world.globals, printer()}, outer_(inner_),
        function(make(seed, 8, outer_, std::move(backend))) {
    for (const std::uint64_t region : {~seed, ~seed / 2})
      outer_.regions.push_back(make(region, 3, inner_, trace::interpret));
  }

  /// All that the call gave, threw, printed and left behind.
  std::string call(bool eagerly) {
    Dump dump;
    const std::vector<Var> x = world.arguments();
    try {
      dump.add((eagerly ? function.invoke_eagerly(x) : function.invoke(x)).to<Value>());
    } catch (const trace::Exception& exception) {
      dump.text += "threw ";
      dump.add(exception);
    } catch (const Error& error) {
      // Only a call that was traced can add a traceback.
      const std::string message = error.what();
      dump.text += "threw " + message.substr(0, message.find('\n'));
    }
    dump.text += "\nprinted: " + std::exchange(world.printed, {}) + "\nleft: ";
    for (const Var& value : x)
      dump.add(value.to<Value>());
    dump.add(world.globals.to<Value>());
    return dump.text;
  }

  World world;
  /// Of the C++ code, whether traced or eager.
  std::size_t runs = 0;

private:
  Var printer() {
    return trace::printer("print",
                          [this](const std::string& line) { world.printed += line + ";"; });
  }

  Function make(std::uint64_t seed, int statements, const Run::Environment& environment,
                trace::Backend backend) {
    return jit([=, this, &environment](
                   trace::Args x) { return ++runs, Run(environment, x).main(seed, statements); },
               {.arguments = {"x", "y", "n", "a", "b", "random"},
                .backend = std::move(backend),
                .dynamism = seed % 5 == 0 ? trace::Dynamism::Always : trace::Dynamism::Automatic,
                .globals = {{"globals", world.globals}}});
  }

  Run::Environment inner_, outer_;

public:
  const Function function;
};

/// Returns the first difference, if there is one. Guards named `left_out` are dropped.
std::string compare(std::uint64_t seed, Tally& tally, std::string_view left_out = {}) {
  const auto backend = [&](trace::Program& program) -> trace::Kernel {
    GuardsSet& guards = TracingContext::get().guards_context.guards;
    GuardsSet kept;
    for (const Guard& guard : guards)
      if (const auto name = check_name(guard.predicate()); name != left_out) {
        tally.guards.insert(name);
        kept.add(guard);
      }
    guards = std::move(kept);
    return trace::interpret(program);
  };
  Subject eager(seed, backend), cached(seed, backend);
  // Most checks are interpreted, as LLVM would take nearly all of the time.
  const bool is_native = seed % 100 == 1 && left_out.empty();
  orc::set_enabled(is_native);

  for (int call = 0; call < kCallsPerProgram; ++call) {
    const std::size_t runs = cached.runs;
    const std::string expected = eager.call(true), found = cached.call(false);
    if (found != expected)
      return fmt::format("seed {}, call {}\neager:  {}\ncached: {}", seed, call, expected, found);
    ++tally.calls;
    tally.graph_hits += cached.runs == runs;
    tally.exceptions += expected.starts_with("threw");
    if (is_native)
      orc::wait();
    for (int changes = call % 3; changes > 0; --changes) {
      eager.world.change();
      cached.world.change();
    }
  }
  for (const trace::Compile& compile : cached.function.compiles()) {
    ++tally.compiles;
    tally.breaks += compile.graph_break.has_value();
    tally.reuses += compile.regions_reused;
  }
  return {};
}

class Generated : public testing::Test {
  const bool was_enabled_ = orc::set_enabled(false);
  void TearDown() override { orc::set_enabled(was_enabled_); }
};

const std::set<std::string_view> guard_kinds = {
    check_name(TypeIs{}),         check_name(IsNone{}),         check_name(IsNone{false}),
    check_name(LengthIs{}),       check_name(Equals{}),         check_name(HasAttr{}),
    check_name(HasKey{}),         check_name(HasKey{0, false}), check_name(KeysAre{}),
    check_name(TensorMatch{}),    check_name(ShapeGuard{true}), check_name(NoAliasing{}),
    check_name(DuplicateInputs{})};

TEST_F(Generated, CachedCallsEqualEagerOnes) {
  Tally tally;
  for (int seed = 0; seed < programs(); ++seed)
    ASSERT_EQ(compare(seed, tally), "");
  fmt::print("{} programs, {} calls: {} hits on a graph, {} compiles ({} with a break), {} "
             "exceptions, {} regions reused\n",
             programs(), tally.calls, tally.graph_hits, tally.compiles, tally.breaks,
             tally.exceptions, tally.reuses);
  EXPECT_GT(tally.graph_hits, tally.calls / 2);
  EXPECT_GT(tally.exceptions, tally.calls / 50);
  EXPECT_GT(tally.reuses, 0);
  EXPECT_EQ(tally.guards, guard_kinds);
}

#ifndef __SANITIZE_ADDRESS__
TEST_F(Generated, EachKindOfGuardIsNeeded) {
  constexpr int kMaxPrograms = 2000;
  for (const std::string_view kind : guard_kinds) {
    Tally tally;
    int seed = 0;
    while (seed < kMaxPrograms && compare(seed, tally, kind).empty())
      ++seed;
    fmt::print("without {}: wrong after {} calls\n", kind, tally.calls);
    EXPECT_LT(seed, kMaxPrograms) << kind;
  }
}
#endif

} // namespace
} // namespace guardjit::native
