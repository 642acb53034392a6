#include <guardjit/explain.h>

#include "aspects.h"
#include "ir/survey.h"
#include "join.h"

#include <guardjit/ir/interpreter.h>

#include <fmt/format.h>

#include <unordered_set>

namespace guardjit {
namespace {

using namespace ir;

using Results = std::span<const Word>;

/// Fills in the two sides of an exit whose aspect shows them, and returns its part of the message.
std::string compare(const Program& program, ValueId id, Results results, Failure& failure) {
  const Aspect& aspect = *failure.aspect;
  std::string name = fmt::format(fmt::runtime(aspect.name), failure.index);
  if (!aspect.show)
    return name;

  const Instruction* compared = &program.code.instructions[std::size_t(id)];
  if (compared->op == Op::Require && compared->operands[0].is_value())
    compared = &program.code.instructions[compared->operands[0].index()];
  const auto word = [&](Operand operand) {
    return operand.is_value() ? results[operand.index()] : program.constant(operand);
  };
  const auto show_expected = aspect.show_expected ? aspect.show_expected : aspect.show;
  failure.found = aspect.show(word(compared->operands[0]));
  failure.expected = show_expected(word(compared->operands[1]));
  return fmt::format("expected {}{}{}, found {}", name, name.empty() ? "" : " ", failure.expected,
                     failure.found);
}

/// What the guard of an exit read from each of its sources. Empty unless that is known for them
/// all.
std::vector<Word> words_read(const Program& program, ValueId id, Results results) {
  const auto readings = program.readings.find(program.origin(id).guard);
  if (readings == program.readings.end() ||
      readings->second.size() != program.guard(id).sources().size())
    return {};
  std::vector<Word> words;
  for (const auto& [result, constant] : readings->second) {
    if (!result && !constant)
      return {};
    words.push_back(result ? results[result.index()] : *constant);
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
  constexpr std::size_t kMaxShown = 8;
  std::vector<const ShapeExpr*> reads;
  collect_reads(expr, reads);
  std::unordered_set<Source> seen;
  std::vector<std::string> values;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (!seen.insert(reads[i]->source()).second)
      continue;
    if (values.size() == kMaxShown)
      return join(values, std::identity()) + ", ...";
    const auto show = reads[i]->type() == NumberType::Float  ? show_float
                      : reads[i]->type() == NumberType::Bool ? show_bool
                                                             : show_int;
    values.push_back(fmt::format("{} = {}", reads[i]->source().name(), show(words[i])));
  }
  return join(values, std::identity());
}

void describe_shape(std::span<const Word> words, Failure& failure) {
  const std::string condition = failure.guard.text();
  const std::string& values = failure.found =
      values_text(std::get<ShapeGuard>(failure.guard.predicate()).expr, words);
  failure.message =
      failure.aspect == &aspects::kUndefined
          ? fmt::format("{} is undefined{}{}", condition, values.empty() ? "" : " for ", values)
          : fmt::format("expected {}{}{}", condition, values.empty() ? "" : ", found ", values);
}

bool describe_aliased_pair(std::span<const Word> addresses, Failure& failure) {
  const Sources sources = failure.guard.sources();
  std::unordered_map<Word, std::size_t> seen;
  for (std::size_t i = 0; i < addresses.size(); ++i)
    if (const auto [first, is_new] = seen.try_emplace(addresses[i], i); !is_new) {
      failure.source = sources[i];
      failure.found = sources[first->second].name();
      failure.message =
          fmt::format("{}: expected another object than {}", sources[i].name(), failure.found);
      return true;
    }
  return false;
}

Failure describe(const Program& program, ValueId exit, Results results) {
  const Origin& origin = program.origin(exit);
  const Guard& guard = program.guard(exit);
  const Sources sources = guard.sources();
  Failure failure{.guard = guard,
                  .source = origin.source     ? origin.source
                            : sources.empty() ? guard.source()
                                              : sources[0],
                  .message = {},
                  .aspect = origin.aspect,
                  .index = origin.index,
                  .guard_index = origin.guard};
  if (failure.is_of_condition())
    describe_shape(words_read(program, exit, results), failure);
  else if (!origin.aspect)
    failure.message = "expected " + guard.text();
  else if (origin.aspect != &aspects::kAliased ||
           !describe_aliased_pair(words_read(program, exit, results), failure))
    failure.message = (origin.source ? origin.source.name() : guard.text()) + ": " +
                      compare(program, exit, results, failure);
  return failure;
}

/// Drops the failures that follow from others, and repeats.
void drop_consequences(std::vector<Failure>& failures) {
  const auto is_of_type = [](const Failure& failure) {
    return std::holds_alternative<TypeIs>(failure.guard.predicate()) &&
           failure.source == failure.guard.source() && !failure.is_missing();
  };
  std::unordered_set<Source> failed, retyped;
  for (const Failure& failure : failures) {
    // Another length, say, accounts for what is missing below. Another attribute does not.
    const Predicate& predicate = failure.guard.predicate();
    if (!std::holds_alternative<HasAttr>(predicate) && !std::holds_alternative<HasKey>(predicate))
      failed.insert(failure.source);
    if (is_of_type(failure))
      retyped.insert(failure.source);
  }
  // Another value is another object too.
  std::unordered_set<Source> replaced;
  for (const Failure& failure : failures)
    if (const Predicate& predicate = failure.guard.predicate();
        failure.is_missing() || std::holds_alternative<IdIs>(predicate) ||
        std::holds_alternative<Equals>(predicate))
      replaced.insert(failure.source);
  std::unordered_set<std::string> messages;
  std::erase_if(failures, [&](const Failure& failure) {
    if (retyped.contains(failure.source) && !is_of_type(failure))
      return true;
    if (const auto* same = std::get_if<DuplicateInputs>(&failure.guard.predicate());
        same && !failure.is_missing() &&
        (replaced.contains(same->other) || replaced.contains(failure.guard.source())))
      return true;
    for (const Source* base = &failure.source.base(); *base; base = &base->base())
      if (retyped.contains(*base) || (failure.is_missing() && failed.contains(*base)))
        return true;
    return !messages.insert(failure.message).second;
  });
}

} // namespace

bool Failure::is_of_condition() const {
  return aspect == &aspects::kFalse || aspect == &aspects::kUndefined;
}

std::optional<Failure> explain(const Program& program, const Word* roots) {
  const Interpreter::Trace trace = Interpreter::trace(program, roots);
  if (trace.verdict)
    return std::nullopt;
  return describe(program, trace.verdict.failed_at(), trace.values);
}

std::vector<Failure> explain_all(const Program& program, const Word* roots,
                                 const StandIn& stand_in) {
  std::vector<Failure> failures;
  survey(program, roots, stand_in, [&](ValueId exit, Results results) {
    failures.push_back(describe(program, exit, results));
  });
  drop_consequences(failures);
  return failures;
}

} // namespace guardjit
