#include <guardjit/explain.h>

#include <guardjit/ir/interpreter.h>

#include <fmt/format.h>

namespace guardjit {
namespace {

using namespace ir;

std::string difference(const Program& program, const Interpreter::Trace& trace) {
  const ValueId id = trace.verdict.failed_at();
  const Origin& origin = program.origin(id);
  std::string name = fmt::format(fmt::runtime(origin.aspect->name), origin.index);
  if (!origin.aspect->show)
    return name;

  const Instruction* compared = &program.code.instructions[std::size_t(id)];
  if (compared->op == Op::Require && compared->operands[0].is_value())
    compared = &program.code.instructions[compared->operands[0].index()];
  const auto word = [&](Operand operand) {
    return operand.is_value() ? trace.values[operand.index()] : program.constant(operand);
  };
  const auto show = origin.aspect->show;
  const auto show_expected = origin.aspect->show_expected ? origin.aspect->show_expected : show;
  const std::string found = show(word(compared->operands[0]));
  return fmt::format("expected {}{}{}, found {}", name, name.empty() ? "" : " ",
                     show_expected(word(compared->operands[1])), found);
}

} // namespace

std::optional<Failure> explain(const Program& program, const Word* roots) {
  const Interpreter::Trace trace = Interpreter::trace(program, roots);
  if (trace.verdict)
    return std::nullopt;
  const Origin& origin = program.origin(trace.verdict.failed_at());
  const Guard& guard = program.guard(trace.verdict.failed_at());
  const Sources sources = guard.sources();
  const Source& source = origin.source     ? origin.source
                         : sources.empty() ? guard.source()
                                           : sources[0];
  if (!origin.aspect)
    return Failure{guard, source, "expected " + guard.text()};
  const std::string subject = origin.source ? source.name() : guard.text();
  return Failure{guard, source, subject + ": " + difference(program, trace)};
}

} // namespace guardjit
