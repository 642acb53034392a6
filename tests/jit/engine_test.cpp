#include "../guards/op_cases.h"
#include "random_program.h"

#include <guardjit/checker.h>
#include <guardjit/ir/repeats.h>
#include <guardjit/ir/verifier.h>

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <deque>
#include <fstream>
#include <set>
#include <thread>

namespace guardjit::testing {
namespace {

using namespace ir;
using ::testing::ExitedWithCode;
using ::testing::HasSubstr;

TEST(Ops, PassAndFailInNativeCode) {
  expect_op_cases([](const Program& program) {
    const Checker checker(program);
    orc::wait();
    EXPECT_TRUE(checker.is_native());
    return checker.check(kOpRoots);
  });
}

/// Runs a program in the interpreter and natively, before and after the passes.
void expect_engines_agree(const Program& program, std::mt19937_64& random, std::size_t& passes) {
  Program optimised = program;
  optimize(optimised);
  const Checker checkers[] = {Checker(program), Checker(optimised)};
  orc::wait();
  for (int run = 0; run < 24; ++run) {
    Memory memory(random);
    const auto expected = memory.run([&](auto roots) { return checkers[0].interpret(roots); });
    passes += bool(expected.first);
    for (const Checker& checker : checkers) {
      ASSERT_TRUE(checker.is_native());
      const auto interpreted = memory.run([&](auto roots) { return checker.interpret(roots); });
      ASSERT_TRUE(memory.run([&](auto roots) { return checker.check(roots); }) == interpreted);
      ASSERT_EQ(bool(interpreted.first), bool(expected.first));
      ASSERT_TRUE(interpreted.second == expected.second);
    }
  }
}

TEST(Fuzz, EnginesAgreeOnRandomPrograms) {
  const char* setting = std::getenv("GUARDJIT_FUZZ_PROGRAMS");
  const std::size_t programs = setting ? std::stoul(setting) : 60;
  std::set<Op> ops;
  std::size_t loops = 0, passes = 0;
  for (std::size_t seed = 0; seed < programs; ++seed) {
    const Program program = RandomProgram(seed).finish();
    ASSERT_NO_THROW(verify(program).value()) << "seed " << seed;
    for (const Instruction& instruction : program.code.instructions)
      ops.insert(instruction.op);
    loops += find_repeats(program.code).size();
    std::mt19937_64 random(seed);
    ASSERT_NO_FATAL_FAILURE(expect_engines_agree(program, random, passes)) << "seed " << seed;
  }
  EXPECT_EQ(ops.size(), std::size(kOps));
  EXPECT_GT(loops, programs);
  EXPECT_GT(passes, 4 * programs);
  EXPECT_LT(passes, 20 * programs);
}

std::size_t general_calls = 0;

std::int64_t half(std::int64_t number) {
  ++general_calls;
  return number / 2;
}

Operand half_of_positive(Builder& out, Operand number, Operand, Operand) {
  const Operand bits = out.emit(Op::Distance, out.constant(0), number);
  out.require(out.emit(Op::Le, out.literal(0), bits));
  return out.emit(Op::FloorDiv, bits, out.literal(2));
}

TEST(Shortcuts, SpareCallsAndKeepVerdictsInAndOutOfLoops) {
  static constexpr HostFunction kHalf = [] {
    HostFunction function = host_function<half>("half", Effect::Pure);
    function.shortcut = half_of_positive;
    return function;
  }();
  for (const std::size_t count : {2, 100}) {
    Builder out;
    const Operand root = out.root(0);
    for (std::size_t i = 0; i < count; ++i) {
      const Operand number = out.load(Op::LoadI64, root, std::int64_t(8 * i));
      out.require(out.emit(Op::Lt, out.require(out.call(kHalf, number)), out.literal(5)));
    }
    const Checker checker(std::move(out).finish());
    orc::wait();
    ASSERT_TRUE(checker.is_native());
    ASSERT_EQ(find_repeats(checker.program().code).size(), count / 100);

    std::vector<std::int64_t> numbers(count, 4);
    const Word roots[] = {to_word(numbers.data())};
    for (const std::int64_t last : {4, 10, 1, -1, -4}) {
      numbers.back() = last;
      const Verdict expected = checker.interpret(roots);
      general_calls = 0;
      EXPECT_EQ(checker.check(roots), expected) << last;
      EXPECT_LE(general_calls, std::size_t(last < 2)) << last;
    }
  }
}

/// Passes if root 0 is `expected`. Each `form` is other code, and takes LLVM longer.
Program root_is(Word expected, int form) {
  Builder out;
  const Operand root = out.root(0);
  Operand sum = out.literal(0);
  for (int i = 0; i < form; ++i)
    sum = out.emit(Op::Add, sum, out.emit(Op::Ne, root, out.constant(expected)));
  out.expect(sum, out.literal(0));
  return std::move(out).finish();
}

bool tells_apart(const Checker& checker, Word expected) {
  const Word other = expected + 1;
  return checker.check(&expected) && !checker.check(&other);
}

TEST(Engine, SharesOneRoutineBetweenEqualCode) {
  const orc::Stats before = orc::stats();
  const Checker one(root_is(1, 1)), two(root_is(2, 1)), other(root_is(1, 2));
  orc::wait();
  EXPECT_EQ(orc::stats().compiled - before.compiled, 2);
  EXPECT_EQ(orc::stats().shared - before.shared, 1);
  EXPECT_TRUE(one.is_native() && tells_apart(one, 1) && two.is_native() && tells_apart(two, 2));
}

void heat(const Checker& checker, std::uint32_t times) {
  for (const Word root = 0; times > 0; --times)
    checker.check(&root);
}

/// Without orc::wait(), which would ask for the code.
bool becomes_native(const Checker& checker) {
  for (int i = 0; i < 200'000 && !checker.is_native(); ++i)
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  return checker.is_native();
}

TEST(Engine, CompilesColdCodeOnlyWhenWaitedFor) {
  const Checker cold(root_is(1, 5)), hot(root_is(1, 6));
  heat(cold, orc::Routine::kHotRuns - 1);
  heat(hot, orc::Routine::kHotRuns);
  EXPECT_TRUE(becomes_native(hot));
  EXPECT_FALSE(cold.is_native());
  orc::wait();
  EXPECT_TRUE(cold.is_native());
}

TEST(Engine, CompilesTheHottestCodeFirst) {
  std::deque<Checker> warm;
  for (int form = 0; form < 100; ++form)
    warm.emplace_back(root_is(1, 100 + form));
  const Checker hottest(root_is(1, 7));
  for (const Checker& checker : warm)
    heat(checker, orc::Routine::kHotRuns);
  heat(hottest, 4 * orc::Routine::kHotRuns);
  EXPECT_TRUE(becomes_native(hottest));
  EXPECT_FALSE(warm.back().is_native());
}

bool is_executable(Word address) {
  std::ifstream maps("/proc/self/maps");
  Word begin = 0, end = 0;
  char dash = 0;
  for (std::string rest; maps >> std::hex >> begin >> dash >> end && std::getline(maps, rest);)
    if (address >= begin && address < end)
      return rest.starts_with(" r-x");
  return false;
}

TEST(Engine, FreesCodeWithItsLastChecker) {
  orc::wait();
  const std::size_t live = orc::stats().live;
  std::optional<Checker> first(root_is(1, 3)), last(root_is(2, 3));
  orc::wait();
  const Word code = to_word(orc::compile(last->program().code)->entry());
  first.reset();
  orc::wait();
  EXPECT_EQ(orc::stats().live, live + 1);
  EXPECT_TRUE(is_executable(code) && tells_apart(*last, 2));
  last.reset();
  orc::wait();
  EXPECT_EQ(orc::stats().live, live);
  EXPECT_FALSE(is_executable(code));
}

TEST(Engine, SwapsCodeInWhileThreadsCheckAndDropCheckers) {
  orc::wait();
  const std::size_t live = orc::stats().live;
  {
    const Checker shared(root_is(7, 200));
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        for (int i = 0, native = 0; native < 50; ++i, native += shared.is_native())
          ASSERT_TRUE(tells_apart(shared, 7) && tells_apart(Checker(root_is(i, 1 + i % 5)), i));
      });
    }
  }
  orc::wait();
  EXPECT_EQ(orc::stats().live, live);
}

TEST(Engine, InterpretsWhileSwitchedOff) {
  orc::set_enabled(false);
  const Checker checker(root_is(1, 4));
  orc::set_enabled(true);
  orc::wait();
  EXPECT_TRUE(!checker.is_native() && tells_apart(checker, 1));
}

TEST(Engine, ListsWhatItWouldCompile) {
  const Code code = root_is(1, 1).code;
  EXPECT_THAT(orc::listing(code, orc::Listing::Llvm).value(), HasSubstr("define i32 @check("));
  EXPECT_THAT(orc::listing(code, orc::Listing::Assembly).value(), HasSubstr("check:"));
}

/// Whether `action` returns true in a forked child.
template <class Action>
bool holds_in_child(Action action) {
  const pid_t child = fork();
  if (child == 0)
    _exit(!action());
  int status = 0;
  return waitpid(child, &status, 0) == child && status == 0;
}

/// From now on, this process can make no more memory executable.
bool refuse_executable_memory() {
  constexpr int kSetMdwe = 65, kRefuseExecGain = 1;
  if (prctl(kSetMdwe, kRefuseExecGain, 0L, 0L, 0L) == 0)
    return true;
  sock_filter filter[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mprotect, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[2])),
      BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, PROT_EXEC, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  const sock_fprog program{std::size(filter), filter};
  return prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

class EngineProcess : public ::testing::Test {
  // After other tests this process may have a compile thread, so a death test needs a fresh one.
  // A test that runs alone only forks, which also works under an emulator.
  void SetUp() override {
    if (::testing::UnitTest::GetInstance()->test_to_run_count() > 1)
      GTEST_FLAG_SET(death_test_style, "threadsafe");
  }
};

TEST_F(EngineProcess, InterpretsAndReportsWhenLlvmFails) {
  if (!holds_in_child(refuse_executable_memory))
    GTEST_SKIP() << "the kernel has neither PR_SET_MDWE nor seccomp filters";
  const auto compile_in_vain = [] {
    refuse_executable_memory();
    const Checker first(root_is(1, 1)), second(root_is(2, 2));
    orc::wait();
    const orc::Stats stats = orc::stats();
    fmt::print(stderr, "failed {}, live {}, native {}, works {}, {}", stats.failed, stats.live,
               first.is_native(), tells_apart(first, 1) && tells_apart(second, 2),
               stats.last_error);
    std::exit(0);
  };
  EXPECT_EXIT(compile_in_vain(), ExitedWithCode(0),
              "failed 2, live 0, native false, works true, LLVM: .*(denied|not permitted)");
}

std::deque<Checker> queue_work() {
  std::deque<Checker> checkers;
  for (int form = 100; form < 108; ++form)
    heat(checkers.emplace_back(root_is(1, form)), orc::Routine::kHotRuns);
  return checkers;
}

TEST_F(EngineProcess, ExitsWhileCompiling) {
  for (const int delay : {0, 1, 3, 10, 30}) {
    const auto exit_early = [&] {
      static const auto checkers = queue_work();
      std::this_thread::sleep_for(std::chrono::milliseconds(delay));
      std::exit(0);
    };
    EXPECT_EXIT(exit_early(), ExitedWithCode(0), "");
  }
}

TEST_F(EngineProcess, CarriesOnInBothProcessesAfterAFork) {
#ifdef __SANITIZE_THREAD__
  GTEST_SKIP() << "TSan allows no new thread in the child of a threaded process";
#endif
  const auto checkers = queue_work();
  const auto all_become_native = [&] {
    orc::wait();
    return std::ranges::all_of(checkers, [](const Checker& checker) {
      return checker.is_native() && tells_apart(checker, 1);
    });
  };
  const auto a_request_restarts_the_queue = [&] {
    return becomes_native(Checker(checkers.back().program()));
  };
  EXPECT_TRUE(holds_in_child(a_request_restarts_the_queue));
  const auto more = Checker(root_is(1, 300));
  EXPECT_TRUE(holds_in_child(all_become_native));
  EXPECT_TRUE(all_become_native() && more.is_native());
}

} // namespace
} // namespace guardjit::testing
