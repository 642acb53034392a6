#include <guardjit/ir/sample.h>

#include <guardjit/ir/interpreter.h>
#include <guardjit/ir/specialize.h>

#include <algorithm>

namespace guardjit::ir {
namespace {

/// Seeing through host code is slow, and a sample must cost about as much as a few checks.
constexpr std::size_t kMaxObservedCalls = 256;

std::uint16_t fingerprint(Word word) { return (word * 0x9E3779B97F4A7C15) >> 48 | 1; }

/// The result that an instruction reads from or tests. These links make the program a tree.
std::optional<std::size_t> parent_of(const Instruction& instruction) {
  const Operand operand = instruction.operands[instruction.op == Op::Put];
  return operand.is_value() ? std::optional(operand.index()) : std::nullopt;
}

} // namespace

Sample take_sample(const Program& program, const Word* roots, const WatchFactory& make_watch) {
  const Code& code = program.code;
  Sample sample{std::vector<std::uint16_t>(code.instructions.size())};
  Interpreter::Stepper values(program, roots);
  const std::shared_ptr<Watch> watch = make_watch();
  const auto is_unknown = [&](Operand operand) {
    return operand.is_value() && !sample.bits[operand.index()];
  };

  for (std::size_t i = 0, observed = 0; i < code.instructions.size(); ++i) {
    const Instruction& instruction = code.instructions[i];
    if (std::ranges::any_of(instruction.operands, is_unknown)) {
      if (instruction.op == Op::Put)
        sample.bits[instruction.operands[0].index()] = 0;
      continue;
    }
    if (code.signature(instruction).effect == Effect::Runs) {
      const HostFunction& function = *code.functions[instruction.immediate];
      if (!function.observe || ++observed > kMaxObservedCalls)
        continue;
      const auto answer = watch->observe(function, ValueId(i), values.operands(i));
      if (!answer)
        continue;
      values[i] = *answer;
    } else if (instruction.op != Op::Store && !values.step(i)) {
      break;
    }
    // A list lies elsewhere on every run, which is no change.
    sample.bits[i] = fingerprint(instruction.op == Op::List ? 0 : values[i]);
  }
  return sample;
}

Changes compare(const Code& code, const Sample& before, const Sample& after) {
  struct Node {
    /// How many instructions lie below it.
    std::uint32_t size = 0;
    bool has_died = false, has_death_below = false;
    bool has_changed = false, is_in_changed_part = false, is_per_call = false;
  };
  const auto& instructions = code.instructions;
  std::vector<Node> nodes(instructions.size());
  for (const ValueId reader : before.bereft)
    if (const auto object = parent_of(instructions[std::size_t(reader)]))
      nodes[*object].has_died = true;
  for (std::size_t i = nodes.size(); i-- > 0;) {
    if (const auto parent = parent_of(instructions[i])) {
      nodes[*parent].size += nodes[i].size + 1;
      nodes[*parent].has_death_below |= nodes[i].has_died || nodes[i].has_death_below;
    }
  }

  Changes changes;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    Node& node = nodes[i];
    const auto position = parent_of(instructions[i]);
    const Node parent = position ? nodes[*position] : Node();
    const bool is_part = node.size <= nodes.size() / 2;
    // A new cache often has some of its objects at the addresses of the last one's. So within a
    // part that was replaced, whatever held a dead object counts as replaced too.
    node.has_changed = (before.bits[i] && after.bits[i] && before.bits[i] != after.bits[i]) ||
                       (is_part && node.has_died) ||
                       (parent.is_in_changed_part && node.has_death_below);
    node.is_in_changed_part = parent.is_in_changed_part || (is_part && node.has_changed);
    node.is_per_call =
        parent.has_changed || (parent.is_per_call && parent.size < Specialization::kLeastWeight);

    changes.cost += node.is_per_call;
    const bool is_pure = code.signature(instructions[i]).effect == Effect::Pure;
    if (node.has_changed && (!is_pure || instructions[i].op == Op::Root))
      changes.results.push_back(ValueId(i));
  }
  return changes;
}

} // namespace guardjit::ir
