#include <guardjit/explain.h>

#include "aspects.h"
#include "join.h"

#include <guardjit/ir/interpreter.h>

#include <fmt/format.h>

#include <unordered_set>

namespace guardjit {
namespace {

using namespace ir;

std::string difference(const Program& program, const Interpreter::Trace& trace) {
  const ValueId id = trace.verdict.failed_at();
  const Origin& origin = program.origin(id);
  std::string name = fmt::format(fmt::runtime(origin.aspect->name), int(origin.index));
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

/// What the failed guard read from each of its sources. Empty unless that is known for them all.
std::vector<Word> words_read(const Program& program, const Interpreter::Trace& trace) {
  const ValueId id = trace.verdict.failed_at();
  const auto readings = program.readings.find(program.origin(id).guard);
  if (readings == program.readings.end() ||
      readings->second.size() != program.guard(id).sources().size())
    return {};
  std::vector<Word> words;
  for (const auto& [result, constant] : readings->second) {
    if (!result && !constant)
      return {};
    words.push_back(result ? trace.values[result.index()] : *constant);
  }
  return words;
}

void collect_reads(const ShapeExpr& expr, std::vector<const ShapeExpr*>& out) {
  if (expr.op() == ShapeOp::Read)
    out.push_back(&expr);
  for (const ShapeExpr& operand : expr.operands())
    collect_reads(operand, out);
}

/// "L['a'] = 1, L['b'] = 0.5"
std::string values_text(const ShapeExpr& expr, std::span<const Word> words) {
  constexpr std::size_t kMostShown = 8;
  std::vector<const ShapeExpr*> reads;
  collect_reads(expr, reads);
  std::unordered_set<Source> seen;
  std::vector<std::string> values;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (!seen.insert(reads[i]->source()).second)
      continue;
    if (values.size() == kMostShown)
      return join(values, std::identity()) + ", ...";
    const auto show = reads[i]->type() == NumberType::Float  ? show_float
                      : reads[i]->type() == NumberType::Bool ? show_bool
                                                             : show_int;
    values.push_back(fmt::format("{} = {}", reads[i]->source().name(), show(words[i])));
  }
  return join(values, std::identity());
}

std::string shape_message(const Guard& guard, bool is_undefined, std::span<const Word> words) {
  const std::string values = values_text(std::get<ShapeGuard>(guard.predicate()).expr, words);
  if (is_undefined)
    return fmt::format("{} is undefined{}{}", guard.text(), values.empty() ? "" : " for ", values);
  return fmt::format("expected {}{}{}", guard.text(), values.empty() ? "" : ", found ", values);
}

std::optional<Failure> aliased_pair(const Guard& guard, std::span<const Word> addresses) {
  const Sources sources = guard.sources();
  std::unordered_map<Word, std::size_t> seen;
  for (std::size_t i = 0; i < addresses.size(); ++i)
    if (const auto [first, is_new] = seen.try_emplace(addresses[i], i); !is_new)
      return Failure{guard, sources[i],
                     fmt::format("{}: expected another object than {}", sources[i].name(),
                                 sources[first->second].name())};
  return std::nullopt;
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
  if (origin.aspect == &aspects::kFalse || origin.aspect == &aspects::kUndefined)
    return Failure{
        guard, source,
        shape_message(guard, origin.aspect == &aspects::kUndefined, words_read(program, trace))};
  if (origin.aspect == &aspects::kAliased)
    if (auto failure = aliased_pair(guard, words_read(program, trace)))
      return failure;
  if (!origin.aspect)
    return Failure{guard, source, "expected " + guard.text()};
  const std::string subject = origin.source ? source.name() : guard.text();
  return Failure{guard, source, subject + ": " + difference(program, trace)};
}

} // namespace guardjit
