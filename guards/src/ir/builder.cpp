#include <guardjit/ir/builder.h>

#include <fmt/format.h>

#include <utility>

namespace guardjit::ir {

Operand Builder::literal(std::int64_t value) {
  const bool fits = value >= -Operand::kMaxPayload && value <= Operand::kMaxPayload;
  return fits ? Operand::literal(std::int32_t(value)) : constant(value);
}

Operand Builder::load(Op op, Operand address, std::int64_t offset) {
  if (!std::in_range<std::int32_t>(offset))
    return append({op, {emit(Op::Advance, address, constant(offset))}});
  return append({op, {address}, std::int32_t(offset)});
}

Operand Builder::call(const HostFunction& function, Operand a, Operand b, Operand c) {
  return append({Op::Call, {a, b, c}, program_.code.declare(function)});
}

Operand Builder::list(std::span<const Operand> items) {
  const Operand list = append({Op::List, {}, std::int32_t(items.size())});
  for (std::size_t i = 0; i < items.size(); ++i)
    append({Op::Put, {list, items[i]}, std::int32_t(i)});
  return list;
}

void Builder::expect(Operand found, Operand expected, const Aspect* aspect, int index) {
  exit({Op::Expect, {found, expected}}, aspect, index);
}

Operand Builder::require(Operand word, const Aspect* aspect, int index) {
  exit({Op::Require, {word}}, aspect, index);
  return word;
}

void Builder::end_guard() {
  if (!program_.origins.empty() && program_.origins.back().guard == guard_)
    program_.origins.back().protects = false;
}

Operand Builder::remember(const Source& source, Operand value) {
  if (may_recall_ && value.is_value()) {
    memories_[source] = {value, program_.origins.size() - 1};
    newest_memories_.push_back(source);
  }
  return value;
}

Operand Builder::recall(const Source& source) {
  const auto found = memories_.find(source);
  if (found == memories_.end() || found->second.value.index() < after_last_run_)
    return {};
  // If the way ended a guard, nothing rested on its last exit. Now something does.
  const auto [value, last] = found->second;
  Origin& origin = program_.origins[last];
  if (program_.code.signature(program_.code.instructions[last]).effect == Effect::Exits)
    origin.protects = !origin.aspect || origin.aspect->protects;
  return value;
}

void Builder::undo_guard() {
  for (const Source& source : newest_memories_)
    memories_.erase(source);
  program_.code.instructions.resize(guard_start_.instructions);
  program_.origins.resize(guard_start_.instructions);
  program_.pool.resize(guard_start_.pool);
  program_.readings.erase(guard_);
  after_last_run_ = guard_start_.after_last_run;
}

Operand Builder::note_reading(Operand value) {
  program_.readings[guard_].push_back(value.is_value() ? Reading{value}
                                                       : Reading{{}, program_.constant(value)});
  return value;
}

Operand Builder::copy(Instruction instruction, const Code& from) {
  if (instruction.op == Op::Call)
    instruction.immediate = program_.code.declare(*from.functions[instruction.immediate]);
  return append(instruction);
}

Operand Builder::append(const Instruction& instruction) {
  auto& instructions = program_.code.instructions;
  if (instructions.size() == Code::kMaxInstructions)
    throw Error(fmt::format("the guards need more than {} instructions", Code::kMaxInstructions));
  instructions.push_back(instruction);
  is_guard_handled_ |=
      info(instruction.op).signature.effect == Effect::Exits || instruction.op == Op::Store;
  program_.origins.push_back({guard_});
  if (may_recall_ && program_.code.signature(instruction).effect == Effect::Runs)
    after_last_run_ = instructions.size();
  return Operand::value(instructions.size() - 1);
}

void Builder::exit(const Instruction& instruction, const Aspect* aspect, int index) {
  append(instruction);
  program_.origins.back() = {guard_, index, !aspect || aspect->protects, 0, aspect, source_};
}

} // namespace guardjit::ir
