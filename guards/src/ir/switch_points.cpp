#include <guardjit/ir/switch_points.h>

#include "approach.h"

#include <guardjit/ir/builder.h>

#include <boost/container_hash/hash.hpp>

namespace guardjit::ir {
namespace {

Approach approach_to(const Program& program, ValueId exit) {
  Approach approach = program.guards ? Approach(program.guard(exit)) : Approach();
  approach.add(program.origin(exit).source);
  return approach;
}

bool may_rest_on(const Approach& approach, const Origin& exit) {
  return exit.protects && (exit.is_shared() || approach.sources().contains(exit.source));
}

/// The constant address of the whole word that `value` loads, or else null.
const Word* loaded_from(const Program& program, Operand value) {
  if (!value.is_value())
    return nullptr;
  const auto& [op, operands, offset] = program.code.instructions[value.index()];
  const bool is_fixed = op == Op::LoadI64 && !operands[0].is_value() && offset == 0;
  return is_fixed ? from_word<const Word*>(program.constant(operands[0])) : nullptr;
}

} // namespace

std::vector<SwitchPoint> find_switch_points(const Program& program,
                                            const std::function<bool(Word)>& is_reference) {
  constexpr std::size_t kMaxPoints = 512;
  std::vector<SwitchPoint> points;
  std::vector<std::size_t> hashes;
  for (const Instruction& instruction : program.code.instructions) {
    // A probe must be cheap, and may be run for nothing.
    if (points.size() == kMaxPoints || program.code.signature(instruction).effect == Effect::Runs)
      break;
    const auto id = ValueId(hashes.size());
    std::size_t& hash = hashes.emplace_back(std::size_t(instruction.op));
    boost::hash_combine(hash, instruction.op == Op::Call
                                  ? to_word(program.code.functions[instruction.immediate])
                                  : Word(instruction.immediate));
    // What a list holds is not in its hash.
    if (instruction.op == Op::List)
      boost::hash_combine(hash, to_word(&instruction));
    for (const Operand operand : instruction.operands) {
      const Word constant = operand.is_value() ? 0 : program.constant(operand);
      boost::hash_combine(hash, operand.is_value() ? hashes[operand.index()] : 0);
      // Each program has its own copy of such data. The key stands for it.
      const auto data = program.data_keys.find(constant);
      boost::hash_combine(hash, data == program.data_keys.end() ? constant : to_word(data->second));
    }

    const auto [found, expected, unused] = instruction.operands;
    const Origin& origin = program.origin(id);
    if (instruction.op != Op::Expect || !found.is_value() || !origin.source)
      continue;
    const Word* reference = is_reference ? loaded_from(program, expected) : nullptr;
    if (reference ? is_reference(to_word(reference)) : !expected.is_value()) {
      std::size_t subject = hashes[found.index()];
      boost::hash_combine(subject, origin.source.id());
      boost::hash_combine(subject, int(origin.index));
      points.push_back({subject, reference ? 0 : program.constant(expected), id, reference});
    }
  }
  return points;
}

bool may_protect(const Program& program, ValueId earlier, ValueId point) {
  return earlier < point && may_rest_on(approach_to(program, point), program.origin(earlier));
}

Program make_probe(const Program& program, ValueId point, std::size_t out_root) {
  const auto& instructions = program.code.instructions;
  const Operand subject = instructions[std::size_t(point)].operands[0];
  std::vector<bool> needed(std::size_t(point) + 1);
  needed[subject.index()] = true;
  Approach approach = approach_to(program, point);
  for (std::size_t i = std::size_t(point); i-- > 0;) {
    const Instruction& instruction = instructions[i];
    needed[i] = needed[i] || may_rest_on(approach, program.origins[i]) ||
                (instruction.op == Op::Put && needed[instruction.operands[0].index()]);
    // A shared exit may be about another source, and need the checks on the way to that.
    if (needed[i])
      approach.add(program.origins[i].source);
    for (const Operand operand : instruction.operands)
      if (needed[i] && operand.is_value())
        needed[operand.index()] = true;
  }

  Builder out;
  std::vector<Operand> results(needed.size());
  for (std::size_t i = 0; i < needed.size(); ++i) {
    if (!needed[i])
      continue;
    Instruction instruction = instructions[i];
    for (Operand& operand : instruction.operands) {
      if (operand.is_value())
        operand = results[operand.index()];
      else if (operand.kind() == Operand::Kind::Pool)
        operand = out.constant(program.constant(operand));
    }
    results[i] = out.copy(instruction, program.code);
  }
  out.store(out.root(out_root), 0, results[subject.index()]);
  Program probe = std::move(out).finish();
  probe.owned = program.owned;
  probe.owned.push_back(program.guards);
  return probe;
}

} // namespace guardjit::ir
