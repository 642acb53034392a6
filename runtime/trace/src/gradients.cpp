#include <guardjit/trace/gradients.h>

#include <guardjit/trace/tracer.h>

#include <fmt/format.h>

#include <algorithm>

namespace guardjit::trace {

void Context::queue_callback(std::function<void()> callback) const {
  if (!queue_)
    throw Error("a callback can be queued only by a backward");
  queue_->push_back(std::move(callback));
}

std::optional<std::size_t> Gradients::slot_of(const Value& value) const {
  if (value.slot && (value.owner != this || *value.slot >= gradients_.size()))
    throw Error("expected a value of these gradients, found one of others");
  return value.slot;
}

Gradients::Value Gradients::watch(Var input) {
  Value value(std::move(input));
  value.owner = this;
  value.slot = gradients_.size();
  gradients_.emplace_back();
  return value;
}

std::vector<Gradients::Value> Gradients::apply(const Differentiable& op,
                                               const std::vector<Value>& inputs) {
  Context context;
  std::vector<Var> arguments;
  for (const Value& input : inputs) {
    arguments.push_back(input.var);
    context.inputs_.push_back(slot_of(input));
  }
  const std::vector<Var> results = op.forward(context, arguments);
  std::vector<Value> outputs(results.begin(), results.end());
  if (std::ranges::none_of(context.inputs_, &std::optional<std::size_t>::has_value))
    return outputs;

  const std::size_t first = gradients_.size();
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    Value watched = watch(results[i]);
    if (std::ranges::count(context.non_differentiable_, i) == 0)
      outputs[i] = std::move(watched);
  }
  calls_.push_back({op, std::move(context), first, outputs.size()});
  return outputs;
}

void Gradients::propagate(const Call& call, Where where) {
  const auto first = gradients_.begin() + std::ptrdiff_t(call.first);
  const std::vector<Var> given(first, first + std::ptrdiff_t(call.outputs));
  if (std::ranges::all_of(given, [&](const Var& gradient) { return gradient.is_none(where); }))
    return;
  const std::vector<Var> found = call.op.backward(call.context, given);
  const Site site(where);
  if (found.size() != call.context.inputs_.size())
    throw Error(fmt::format("the backward of {} must give {} gradients, but gave {}", call.op.name,
                            call.context.inputs_.size(), found.size()));
  for (std::size_t i = 0; i < found.size(); ++i)
    if (const auto slot = call.context.inputs_[i]; slot && !found[i].is_none())
      gradients_[*slot] = gradients_[*slot].is_none() ? found[i] : gradients_[*slot] + found[i];
}

void Gradients::backward(const Value& output, const Var& gradient, Where where) {
  std::ranges::fill(gradients_, Var());
  if (const auto slot = slot_of(output))
    gradients_[*slot] = gradient;
  std::deque<std::function<void()>> queue;
  for (std::size_t i = calls_.size(); i-- > 0;) {
    const Patch open(calls_[i].context.queue_, &queue);
    propagate(calls_[i], where);
  }
  for (const auto& callback : queue)
    callback();
}

Var Gradients::gradient(const Value& value) const {
  const auto slot = slot_of(value);
  return slot ? gradients_[*slot] : Var();
}

} // namespace guardjit::trace
