// The rules on single nodes: opcodes, values, operators and attributes.

#include "checks.h"

#include <fmt/format.h>

#include <algorithm>

namespace guardjit::graph {
namespace {

using fmt::format;

/// The first part of the value that no exported graph may produce, if any.
const Argument* find_invalid(const Argument& value) {
  using enum Argument::Kind;
  if (const auto kind = value.kind();
      kind == Complex || kind == Node || kind == Global || kind == Slice)
    return &value;
  for (const auto parts : {value.keys(), value.items()})
    for (const Argument& part : parts)
      if (const Argument* invalid = find_invalid(part))
        return invalid;
  return nullptr;
}

void check_value(const Node& node, bool may_be_absent, Report& report) {
  const std::optional<Argument>& value = node.meta().value;
  if (!value && !may_be_absent)
    report.add(rules::kMissingValue, &node, "its `val` metadata is missing");
  if (const Argument* invalid = value ? find_invalid(*value) : nullptr)
    report.add(rules::kInvalidValue, &node,
               format("its `val` metadata may not hold {}", invalid->text()));
}

/// Any library can define operators, so one that the registry lacks is judged by the form of its
/// name. The registry has all those of PyTorch's own namespaces.
std::optional<Operator::Kind> kind_by_name(std::string_view target) {
  if (!target.starts_with("torch.ops.") || target.starts_with("torch.ops.aten.") ||
      target.starts_with("torch.ops.prims."))
    return std::nullopt;
  const bool is_higher_order = target.starts_with("torch.ops.higher_order.");
  if (std::ranges::count(target, '.') != (is_higher_order ? 3 : 4))
    return std::nullopt;
  return is_higher_order ? Operator::Kind::HigherOrder : Operator::Kind::Schema;
}

void check_torch_fn(const Node& node, Report& report) {
  const Argument* value = find_keyword(node.meta().extra, "torch_fn");
  const auto is_string = [](const Argument& item) { return item.kind() == Argument::Kind::String; };
  if (!value)
    report.add(rules::kTorchFn, &node, "its `torch_fn` metadata is missing");
  else if (value->kind() != Argument::Kind::Tuple || value->items().size() != 2 ||
           !std::ranges::all_of(value->items(), is_string))
    report.add(rules::kTorchFn, &node,
               format("its `torch_fn` must be two strings, but is {}", value->text()));
}

void check_call(const Node& node, std::span<const Dialect* const> dialects, Report& report) {
  const std::string_view target = node.target();
  const Operator* known = find_operator(node);
  const auto kind = known ? known->kind : kind_by_name(target);
  const bool is_assumed = !known && kind == Operator::Kind::Schema;
  if (is_assumed)
    report.assumed_operators.emplace(target);
  check_value(node, known ? known->returns_nothing : is_assumed && node.users().empty(), report);

  for (const Dialect* dialect : dialects) {
    if (!(kind && dialect->operator_kinds.contains(*kind)) && !dialect->functions.contains(target))
      report.add(rules::kForbiddenOperator, &node,
                 known ? format("{} is not an allowed operator in {}", target, dialect->name)
                       : format("{} is not a known operator", target));
    else if (known && known->always_mutates() && !dialect->allows_mutation)
      report.add(rules::kNonFunctional, &node,
                 format("{} mutates an input, which {} does not allow", target, dialect->name));
    if (dialect->requires_torch_fn)
      check_torch_fn(node, report);
    for (const auto& hook : dialect->operator_hooks)
      hook(node, report);
  }
}

/// What a LoweredBackendModule lacks; empty if it is whole.
std::string_view missing_field(const Module& module) {
  const auto field = [&](std::string_view name) {
    const Attribute* attribute = module.find(name);
    return attribute ? attribute->value : Argument();
  };
  const Argument backend = field("backend_id"), bytes = field("processed_bytes");
  if (backend.kind() != Argument::Kind::String)
    return "a string `backend_id`";
  if (!module.find("original_module"))
    return "an `original_module`";
  if (backend.string() == "aoti" && module.find("module_name"))
    return {};
  if (bytes.kind() != Argument::Kind::Verbatim || !bytes.string().starts_with('b'))
    return "bytes in `processed_bytes`";
  return field("compile_specs").kind() == Argument::Kind::List ? "" : "a list of `compile_specs`";
}

std::pair<AttributeType, std::string_view> classify(const Attribute* attribute) {
  using enum Attribute::Kind;
  if (attribute && attribute->kind == Module)
    return attribute->module->graph() ? std::pair(AttributeType::Graph, "a graph")
                                      : std::pair(AttributeType::Module, "a module with no graph");
  if (attribute && attribute->kind == TreeSpec)
    return {AttributeType::TreeSpec, "a tree spec"};
  if (attribute && attribute->kind == Parameter)
    return {AttributeType::Parameter, "a parameter"};
  if (attribute && (attribute->kind == Buffer || attribute->value.tensor()))
    return {AttributeType::Tensor, "a tensor"};
  return {AttributeType::Constant, "a constant"};
}

void check_attribute(const Node& node, std::span<const Dialect* const> dialects, bool is_nested,
                     Report& report) {
  const Module* owner = node.graph().owner();
  if (!owner)
    return report.add(rules::kAttributeType, &node,
                      format("the graph has no module to read {} from", node.target()));
  // Lint has said so.
  if (owner->why_unresolved(Opcode::GetAttr, node.target()))
    return;

  if (const Module* module = owner->find_submodule(node.target())) {
    const std::string& name = module->class_name;
    if (name == "AOTInductorEPModule" || name == "AOTInductorRunnerWrapper")
      return;
    if (name == "LoweredBackendModule") {
      if (const std::string_view missing = missing_field(*module); !missing.empty())
        report.add(rules::kLoweredModule, &node, format("{} needs {}", node.target(), missing));
      return;
    }
  }
  const auto [type, text] = classify(owner->find(node.target()));
  for (const Dialect* dialect : dialects)
    if (!(is_nested ? dialect->nested_attributes : dialect->attributes).contains(type))
      report.add(rules::kAttributeType, &node,
                 format("{} is {}, which {} graph may not read in {}", node.target(), text,
                        is_nested ? "a nested" : "the top", dialect->name));
}

} // namespace

void check_node(const Node& node, std::span<const Dialect* const> dialects, bool is_nested,
                Report& report) {
  switch (node.opcode()) {
  case Opcode::Placeholder:
    return check_value(node, false, report);
  case Opcode::GetAttr:
    return check_attribute(node, dialects, is_nested, report);
  case Opcode::CallFunction:
    return check_call(node, dialects, report);
  case Opcode::CallMethod:
  case Opcode::CallModule:
    return report.add(
        rules::kForbiddenOpcode, &node,
        format("{} is not valid, and this one calls {}", to_string(node.opcode()), node.target()));
  case Opcode::Output:
    return;
  }
}

} // namespace guardjit::graph
