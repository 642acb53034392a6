#pragma once

#include <guardjit/checker.h>
#include <guardjit/explain.h>
#include <guardjit/native/cache.h>

#include <gmock/gmock.h>

namespace guardjit::native {

/// One set of guards in all three engines, which must agree.
class Engines {
public:
  Engines(const Host& host, const GuardsSet& guards)
      : lowered_(lower(guards, host).value()), plain_(lowered_),
        checker_(build_program(guards, host).value()) {
    orc::wait();
    EXPECT_TRUE(checker_.is_native()) << orc::stats().last_error;
  }

  template <class... Args>
  bool passes(const Args&... arguments) const {
    const auto roots = roots_of(arguments...);
    const ir::Verdict optimized = checker_.interpret(roots.data());
    EXPECT_EQ(bool(plain_.run(roots.data())), bool(optimized)) << "the passes changed the verdict";
    EXPECT_TRUE(checker_.check(roots.data()) == optimized) << "native code exits elsewhere";
    return bool(optimized);
  }

  /// "pass", or why not.
  template <class... Args>
  std::string operator()(const Args&... arguments) const {
    const auto failure = explain(program(), roots_of(arguments...).data());
    EXPECT_EQ(passes(arguments...), !failure);
    return failure ? failure->message : "pass";
  }

  const ir::Program& lowered() const { return lowered_; }
  const ir::Program& program() const { return checker_.program(); }

private:
  ir::Program lowered_;
  ir::Interpreter plain_;
  Checker checker_;
};

/// The one argument of the hosts below.
inline const Source x = Source::local("x");

template <class T>
Engines guarding(const GuardsSet& guards) {
  return {NativeHost().argument<T>("x"), guards};
}

/// Why the guard cannot be lowered.
template <class T>
std::string refusal(const Guard& guard) {
  const auto program = lower({guard}, NativeHost().argument<T>("x"));
  return program ? "lowered" : program.error().what();
}

inline std::size_t count_calls(const Engines& engines) {
  return std::ranges::count(engines.program().code.instructions, ir::Op::Call,
                            &ir::Instruction::op);
}

} // namespace guardjit::native
