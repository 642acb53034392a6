// How a trace records calls.

#include "recorder.h"

namespace guardjit::trace {

Var Recorder::invoke(StepId callee, Args arguments) {
  if (at(callee).get_if<Make>()) {
    std::vector<Var> all = {var(at(callee).operands[0])};
    all.insert(all.end(), arguments.begin(), arguments.end());
    return var(at(callee).operands[1]).invoke(all);
  }
  const Patch named(callee_, at(callee).source);
  return Var(constant(callee)).invoke(arguments);
}

/// What stands for an argument at the operator's stage.
StepId Recorder::operand_for(const Operator& op, StepId id) {
  const Kind found = kind(id);
  const bool is_late = at(id).stage > op.stage;
  if (op.stage == Stage::Fold && !has_identity(found))
    return literal(constant(id));
  if (op.stage == Stage::Graph && !has_identity(found) && !is_late)
    return is_number(found) ? settle(id) : literal(constant(id));
  if (op.stage == Stage::Graph && found == Kind::Tensor)
    return shape(id), id;
  const auto refusal = [&] { return "cannot trace " + op.label + " on " + describe(id); };
  // The graph may go on to write to it.
  if (op.stage == Stage::After && found == Kind::Tensor) {
    const Patch copying(outer_reason, refusal() + ", which the graph cannot copy");
    return this->id(var(id).call("clone"));
  }
  if (!is_late && (!has_identity(found) || (op.stage == Stage::Before && found == Kind::Opaque)))
    return id;
  fail(refusal() +
       (is_late && !has_identity(found) ? ", which is known only after the graph" : ""));
}

Var Recorder::fold(const Operator& op, const StepIds& operands) {
  std::vector<Var> constants;
  for (const StepId operand : operands)
    constants.push_back(at(operand).value);
  try {
    const Scope eager(nullptr);
    return Var(op.run(constants).constant());
  } catch (const std::exception& error) {
    fail(op.label + " threw on constants: " + error.what());
  }
}

std::optional<Shape> Recorder::infer(const Operator& op, const StepIds& operands) {
  std::vector<Var> arguments;
  for (const StepId operand : operands)
    arguments.push_back(var(operand));
  try {
    const std::optional<TensorInfo> info = op.infer(arguments);
    if (!info)
      return std::nullopt;
    Shape shape = {info->dtype, info->device, ids(info->sizes), info->contiguous};
    for (StepId& size : shape.sizes) {
      size = settle(size);
      if (at(size).kind != Kind::Int || at(size).value.is_null())
        fail("a size of the result of " + op.label + " is no integer that guards can read");
    }
    return shape;
  } catch (const std::exception& error) {
    // Eager code then meets the same error, at the right moment.
    fail(error.what());
  }
}

Var Recorder::call(const Operator& op, Args arguments) {
  if (const auto found = options_.substitutes.find(op.name); found != options_.substitutes.end())
    return found->second.invoke(arguments);
  if (op.stage == Stage::Never)
    fail("cannot trace " + op.label + (callee_ ? ", called as " + callee_.name() : ""));
  if (op.check)
    op.check(arguments);

  Step step = {Call{op.shared_from_this()}, op.stage, op.result, ids(arguments)};
  bool is_constant = !op.has_effect && op.stage != Stage::Graph && !has_identity(op.result);
  for (StepId& operand : step.operands) {
    operand = operand_for(op, operand);
    is_constant &= at(operand).get_if<Literal>() != nullptr;
  }
  if (is_constant)
    return fold(op, step.operands);
  if (op.stage == Stage::Graph) {
    // A node has only the name.
    if (by_name_.try_emplace(op.name, op.shared_from_this()).first->second.get() != &op)
      fail("two different operators are named " + op.name);
    step.shape = infer(op, step.operands);
    step.kind = step.shape ? Kind::Tensor : Kind::None;
  }
  step.stack = context_.user_stack.extract();
  const StepId id = add(std::move(step));
  return at(id).kind == Kind::None ? Var() : var(id);
}

} // namespace guardjit::trace
