#include <guardjit/explain.h>

#include <guardjit/ir/interpreter.h>

#include <algorithm>
#include <chrono>
#include <limits>

namespace guardjit {

std::vector<float> time_guards(const ir::Program& program, const ir::Word* roots) {
  using Clock = std::chrono::steady_clock;
  using Nanoseconds = std::chrono::duration<float, std::nano>;
  constexpr float kUntimed = std::numeric_limits<float>::infinity();
  // The first warms the caches.
  constexpr int kRounds = 3;

  // Host code may have effects, so only the last round goes that far. The passes put it late.
  const auto& instructions = program.code.instructions;
  const auto runs_host_code = [&](const ir::Instruction& instruction) {
    return program.code.signature(instruction).effect == ir::Effect::Runs;
  };
  std::size_t repeatable =
      std::ranges::find_if(instructions, runs_host_code) - instructions.begin();
  while (repeatable > 0 && repeatable < instructions.size() &&
         program.origins[repeatable - 1].guard == program.origins[repeatable].guard)
    --repeatable;

  std::vector<float> costs(program.guards->size(), kUntimed);
  float clock_cost = kUntimed;
  ir::Interpreter::Stepper values(program, roots);
  bool passes = true;
  for (int round = 0; round < kRounds; ++round) {
    const auto idle = Clock::now();
    clock_cost = std::min(clock_cost, Nanoseconds(Clock::now() - idle).count());
    const std::size_t end = round + 1 < kRounds ? repeatable : instructions.size();
    for (std::size_t i = 0; passes && i < end;) {
      const std::uint32_t guard = program.origins[i].guard;
      const auto start = Clock::now();
      while (passes && i < end && program.origins[i].guard == guard)
        passes = values.step(i++);
      costs[guard] = std::min(costs[guard], Nanoseconds(Clock::now() - start).count());
    }
  }
  for (float& cost : costs)
    cost = cost == kUntimed ? 0 : std::max(cost - clock_cost, 0.0F);
  return costs;
}

} // namespace guardjit
