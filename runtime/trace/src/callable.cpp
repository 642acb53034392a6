#include "recorder.h"

#include <guardjit/graph/operators.h>

#include <fmt/format.h>

namespace guardjit::trace {
namespace {

class Inlined final : public Static {
public:
  Inlined(std::string name, Body body, Binding binding)
      : function_{std::move(name), std::move(body)}, binding_(binding) {}

  Var call(Args arguments) const override {
    if (const auto& arity = function_.body.arity; arity && arguments.size() != *arity)
      raise("TypeError", wrong_count(function_.name, *arity, arguments.size()));
    std::optional<Recorder::UserCall> frame;
    if (Recorder* trace = Recorder::current())
      frame.emplace(*trace, function_);
    return function_.body.run(arguments);
  }
  Binding binding() const override { return binding_; }
  std::string text() const override { return function_.name; }

private:
  UserFunction function_;
  Binding binding_;
};

class Namespace final : public Static {
public:
  Namespace(std::string name, std::map<std::string, Var> members)
      : name_(std::move(name)), members_(std::move(members)) {}

  Var find(Access, const Constant& key) const override {
    const auto* name = key.get_if<std::string>();
    const auto found = name ? members_.find(*name) : members_.end();
    return found == members_.end() ? Var::null() : found->second;
  }
  std::string text() const override { return name_; }

private:
  std::string name_;
  std::map<std::string, Var> members_;
};

void validate(const OperatorSpec& spec) {
  const auto refuse = [&](std::string_view why) {
    throw Error(fmt::format("the operator '{}' {}", spec.name, why));
  };
  if (spec.name.empty() || !spec.run)
    refuse("needs a name and a run");
  if (spec.stage == Stage::Graph && !spec.infer)
    refuse("is in the graph, so it needs an infer");
  if (spec.stage == Stage::Fold && spec.has_effect)
    refuse("has an effect, so it cannot be folded");
  if (spec.result == Kind::Null || (has_identity(spec.result) && spec.result != Kind::Opaque))
    refuse("can have only a constant, a number or an opaque value as its result");
}

void add_to_registry(const OperatorSpec& spec) {
  graph::Operator entry = {graph::Operator::Kind::Schema};
  if (spec.writes)
    entry.effects.push_back({graph::Effect::Kind::Writes, {int(*spec.writes)}});
  if (spec.has_effect)
    entry.effects.push_back({graph::Effect::Kind::Other});
  graph::register_operator(spec.name, std::move(entry));
}

} // namespace

Static::Static() : is_local_(Tracer::try_get() != nullptr) {}

Var Static::find(Access, const Constant&) const { return Var::null(); }

Var Static::call(Args) const { raise("TypeError", text() + " cannot be called"); }

Var function(std::string name, Body body, Static::Binding binding) {
  return std::make_shared<Inlined>(std::move(name), std::move(body), binding);
}

Var constants(std::string name, std::map<std::string, Var> members) {
  for (auto& [key, member] : members)
    member = Var(member.constant());
  return std::make_shared<Namespace>(std::move(name), std::move(members));
}

Operator::Operator(OperatorSpec spec) : OperatorSpec(std::move(spec)) {
  validate(*this);
  if (label.empty())
    label = name;
  if (stage == Stage::Graph)
    add_to_registry(*this);
}

Var Operator::call(Args arguments) const {
  if (Recorder* trace = Recorder::current())
    return trace->call(*this, arguments);
  if (check)
    check(arguments);
  return run(arguments);
}

Var make_operator(OperatorSpec spec) { return std::make_shared<Operator>(std::move(spec)); }

} // namespace guardjit::trace
