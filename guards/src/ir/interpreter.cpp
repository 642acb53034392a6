#include <guardjit/ir/interpreter.h>

#include <guardjit/detail/floor_division.h>

#include <fmt/format.h>

#include <alloca.h>
#include <cstring>

namespace guardjit::ir {
namespace {

/// A register for each result, free again after its last use, so that a frame fits on the stack.
std::vector<std::uint32_t> allocate_registers(const Code& code) {
  const auto& instructions = code.instructions;
  std::vector<std::size_t> last_use(instructions.size());
  for (std::size_t i = 0; i < instructions.size(); ++i)
    for (const Operand operand : instructions[i].operands)
      if (operand.is_value())
        last_use[operand.index()] = i;

  // Register 0 takes the results that nothing uses.
  std::vector<std::uint32_t> registers(instructions.size()), free;
  std::uint32_t highest = 0;
  for (std::size_t i = 0; i < instructions.size(); ++i) {
    const bool is_used = last_use[i] != 0;
    for (const Operand operand : instructions[i].operands) {
      if (operand.is_value() && last_use[operand.index()] == i) {
        last_use[operand.index()] = 0;
        free.push_back(registers[operand.index()]);
      }
    }
    if (is_used && free.empty())
      free.push_back(++highest);
    if (is_used) {
      registers[i] = free.back();
      free.pop_back();
    }
  }
  if (highest > Code::kMaxStackWords)
    throw Error(fmt::format("the guards keep more than {} values at once", Code::kMaxStackWords));
  return registers;
}

template <class T>
Word load(Word address, std::int32_t offset) {
  T value;
  std::memcpy(&value, from_word<const char*>(address) + offset, sizeof value);
  return to_word(value);
}

std::int64_t as_int(Word word) { return from_word<std::int64_t>(word); }
double as_float(Word word) { return from_word<double>(word); }

} // namespace

Interpreter::Interpreter(const Program& program, bool reuse_registers)
    : constants_{0}, functions_(program.code.functions) {
  const auto registers =
      reuse_registers ? allocate_registers(program.code) : std::vector<std::uint32_t>();
  const auto register_of = [&](std::size_t index) {
    return reuse_registers ? registers[index] : std::uint32_t(index);
  };
  const auto encode = [&](Operand operand) {
    if (operand.is_value())
      return register_of(operand.index()) * 2;
    if (operand)
      constants_.push_back(program.constant(operand));
    return operand ? std::uint32_t(constants_.size()) * 2 - 1 : 1;
  };

  steps_.reserve(program.code.instructions.size());
  constants_.reserve(program.pool.size() + 1);
  for (const auto& [op, operands, immediate] : program.code.instructions) {
    const std::uint32_t result = register_of(steps_.size());
    steps_.push_back(
        {op, immediate, result, {encode(operands[0]), encode(operands[1]), encode(operands[2])}});
    register_count_ = std::max<std::size_t>(register_count_, result + 1);
    if (op == Op::List)
      steps_.back().immediate = std::int32_t(std::exchange(list_words_, list_words_ + immediate));
  }
}

Verdict Interpreter::run(const Word* roots) const noexcept {
  return execute(steps_, roots,
                 static_cast<Word*>(alloca((register_count_ + list_words_) * sizeof(Word))));
}

Interpreter::Trace Interpreter::trace(const Program& program, const Word* roots) {
  const Interpreter interpreter(program, false);
  std::vector<Word> values(interpreter.register_count_ + interpreter.list_words_);
  const Verdict verdict = interpreter.execute(interpreter.steps_, roots, values.data());
  return {verdict, std::move(values)};
}

std::array<Word, 3> Interpreter::Stepper::operands(std::size_t index) const {
  std::array<Word, 3> words{};
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::uint32_t operand = interpreter_.steps_[index].operands[i];
    words[i] = (operand & 1 ? interpreter_.constants_ : values_)[operand >> 1];
  }
  return words;
}

Verdict Interpreter::execute(std::span<const Step> steps, const Word* roots,
                             Word* registers) const noexcept {
  const Word* const files[] = {registers, constants_.data()};
  std::int64_t unused = 0;

  for (const Step& step : steps) {
    const auto operand = [&](int i) { return files[step.operands[i] & 1][step.operands[i] >> 1]; };
    const auto exit = [&] { return Verdict(std::uint32_t(&step - steps_.data())); };
    const Word a = operand(0);
    const Word b = operand(1);
    Word& out = registers[step.result];

    // clang-format off
    switch (step.op) {
    case Op::Root:         out = roots[step.immediate]; break;

    case Op::LoadRef:
    case Op::LoadI64:
    case Op::LoadF64:      out = load<Word>(a, step.immediate); break;
    case Op::LoadI32:      out = load<std::int32_t>(a, step.immediate); break;
    case Op::LoadU32:      out = load<std::uint32_t>(a, step.immediate); break;
    case Op::LoadI16:      out = load<std::int16_t>(a, step.immediate); break;
    case Op::LoadU16:      out = load<std::uint16_t>(a, step.immediate); break;
    case Op::LoadI8:       out = load<std::int8_t>(a, step.immediate); break;
    case Op::LoadU8:       out = load<std::uint8_t>(a, step.immediate); break;
    case Op::LoadF32:      out = load<float>(a, step.immediate); break;
    case Op::Distance:     out = b - a; break;
    case Op::ToAddress:    out = a; break;

    case Op::Advance:
    case Op::Add:          out = a + b; break;
    case Op::Sub:          out = a - b; break;
    case Op::Mul:          out = a * b; break;
    case Op::FloorDiv:     out = floor_divide(as_int(a), as_int(b)).quotient; break;
    case Op::Mod:          out = floor_divide(as_int(a), as_int(b)).remainder; break;
    case Op::AddOverflows: out = __builtin_add_overflow(as_int(a), as_int(b), &unused); break;
    case Op::SubOverflows: out = __builtin_sub_overflow(as_int(a), as_int(b), &unused); break;
    case Op::MulOverflows: out = __builtin_mul_overflow(as_int(a), as_int(b), &unused); break;
    case Op::And:          out = a & b; break;
    case Op::Or:           out = a | b; break;
    case Op::Xor:          out = a ^ b; break;
    case Op::Shl:          out = a << (b & 63); break;
    case Op::Eq:           out = a == b; break;
    case Op::Ne:           out = a != b; break;
    case Op::Lt:           out = as_int(a) < as_int(b); break;
    case Op::Le:           out = as_int(a) <= as_int(b); break;
    case Op::Below:        out = a < b; break;
    case Op::Select:
    case Op::FSelect:      out = a ? b : operand(2); break;

    case Op::ToFloat:      out = to_word(double(as_int(a))); break;
    case Op::FAdd:         out = to_word(as_float(a) + as_float(b)); break;
    case Op::FSub:         out = to_word(as_float(a) - as_float(b)); break;
    case Op::FMul:         out = to_word(as_float(a) * as_float(b)); break;
    case Op::FDiv:         out = to_word(as_float(a) / as_float(b)); break;
    case Op::FEq:          out = as_float(a) == as_float(b); break;
    case Op::FLt:          out = as_float(a) < as_float(b); break;
    case Op::FLe:          out = as_float(a) <= as_float(b); break;

    case Op::List:         out = to_word(registers + register_count_ + step.immediate); break;
    case Op::Put:          from_word<Word*>(a)[step.immediate] = b; break;
    case Op::Store:        std::memcpy(from_word<char*>(a) + step.immediate, &b, sizeof b); break;
    case Op::Call:         out = functions_[step.immediate]->entry(a, b, operand(2)); break;

    case Op::Expect:       if (a != b) return exit(); break;
    case Op::Require:      if (a == 0) return exit(); break;
    }
    // clang-format on
  }
  return Verdict();
}

} // namespace guardjit::ir
