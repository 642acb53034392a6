#include "traced_graph.h"

#include <guardjit/graph/dead_code.h>
#include <guardjit/graph/provenance.h>
#include <guardjit/graph/text.h>
#include <guardjit/graph/verify/verify.h>

#include <algorithm>
#include <set>

namespace guardjit::trace {
namespace {

/// "layer_weight" for L['layer'].weight.
std::string name_for(const Source& source) {
  if (!source)
    return "number";
  const auto* text = source.key().get_if<std::string>();
  const std::string last = text                              ? *text
                           : source.access() == Access::Size ? "size" + source.key().text()
                           : source.access() == Access::Call ? "referent"
                                                             : source.key().text();
  return source.base() ? name_for(source.base()) + "_" + last : last;
}

} // namespace

TracedGraph::TracedGraph(Recorder& trace, std::vector<StepId> outputs)
    : trace_(trace), outputs_(std::move(outputs)) {
  std::set<StepId> inputs;
  for (std::size_t i = 0; i < trace.size(); ++i) {
    if (trace[StepId(i)].stage != Stage::Graph)
      continue;
    calls_.push_back(StepId(i));
    for (const StepId operand : trace[StepId(i)].operands)
      if (trace[operand].stage != Stage::Graph && !trace[operand].get_if<Literal>())
        inputs.insert(operand);
  }
  for (const StepId id : inputs)
    add_input(id);
  for (const StepId id : calls_)
    add_call(id);
  graph::Arguments results;
  for (const StepId id : outputs_)
    results.emplace_back(nodes_.at(id));
  graph_.output(graph::Argument::tuple(std::move(results)));
}

void TracedGraph::add_input(StepId id) {
  inputs_.push_back(id);
  describe(id, graph_.placeholder(name_for(trace_[id].source)));
}

void TracedGraph::add_call(StepId id) {
  const Step& step = trace_[id];
  const auto& op = step.get_if<Call>()->op;
  operators_.try_emplace(op->name, op);
  graph::Arguments arguments;
  for (const StepId operand : step.operands)
    arguments.push_back(trace_[operand].get_if<Literal>() ? value_of(operand) : nodes_.at(operand));
  graph::Node* node = graph_.call_function(op->name, std::move(arguments));
  node->edit_meta().stack_trace = graph::format_frames(step.stack);
  describe(id, node);
}

graph::Argument TracedGraph::value_of(StepId id) const {
  const Step& step = trace_[id];
  const Constant hint = VarAccess::constant(step.value);
  if (step.get_if<Literal>() || step.kind == Kind::None)
    return graph::Argument(hint);
  return graph::Symbolic{"s" + std::to_string(std::size_t(id)),
                         NumberType(int(step.kind) - int(Kind::Bool)), hint};
}

void TracedGraph::describe(StepId id, graph::Node* node) {
  nodes_[id] = node;
  NodeInfo& info = infos_[node] = {.kind = trace_[id].kind, .source = trace_[id].source};
  if (info.kind != Kind::Tensor) {
    node->edit_meta().value = value_of(id);
    return;
  }
  const Shape& shape = trace_.shape(id);
  info.dtype = shape.dtype;
  info.device = shape.device;
  info.contiguous = shape.contiguous;
  graph::TensorMeta meta;
  const std::string dtype = "torch." + trace_.model().dtype_name(shape.dtype);
  meta.dtype = graph::parse_scalar_type(dtype).value_or(meta.dtype);
  for (const StepId size : shape.sizes) {
    Size& known = info.sizes.emplace_back(Size{trace_[size].value.as_int()});
    if (!trace_[size].get_if<Literal>())
      known.symbol = std::uint32_t(size);
    meta.sizes.push_back(value_of(size));
  }
  node->edit_meta().value = std::move(meta);
}

void TracedGraph::simplify() {
  // Not by the registry, where another operator may have taken the name since.
  const auto must_stay = [&](const graph::Node& node) {
    if (node.opcode() != graph::Opcode::CallFunction)
      return true;
    const auto op = operator_of(&node);
    return op->writes || op->has_effect;
  };
  graph::eliminate_dead_code(graph_, {.keep = must_stay}).value();
  std::erase_if(calls_, [&](StepId id) { return nodes_.at(id)->erased(); });
  std::erase_if(inputs_, [&](StepId id) {
    graph::Node* node = nodes_.at(id);
    if (node->users().empty())
      graph_.erase(node);
    return node->erased();
  });
  static const graph::Dialect dialect = {
      .name = "TRACED", .operator_kinds = {graph::Operator::Kind::Schema}, .allows_mutation = true};
  if (const graph::Report report = graph::verify(graph_, dialect); !report)
    throw Error(trace_.options().name + ": the traced graph is not valid:\n" + report.text());
}

std::string TracedGraph::text() const { return graph::to_text(graph_); }

const NodeInfo& TracedGraph::info(const graph::Node* node) {
  const auto found = infos_.find(node);
  if (found == infos_.end())
    throw Error("the trace knows nothing of the node " + std::string(node->name()));
  return found->second;
}

std::shared_ptr<const Operator> TracedGraph::operator_of(const graph::Node* node) {
  const auto found = operators_.find(node->target());
  if (found == operators_.end() || node->opcode() != graph::Opcode::CallFunction)
    throw Error("the trace called no operator named " + std::string(node->target()));
  return found->second;
}

std::size_t TracedGraph::input_for(const Size& size) {
  if (!size.symbol || *size.symbol >= trace_.size())
    throw Error("expected a symbolic size of this program, found " + std::to_string(size.hint));
  const auto position =
      std::size_t(std::ranges::find(inputs_, StepId(*size.symbol)) - inputs_.begin());
  if (position == inputs_.size()) {
    const graph::Scope at_end = inputs_.empty() ? graph_.inserting_before(nullptr)
                                                : graph_.inserting_after(nodes_.at(inputs_.back()));
    add_input(StepId(*size.symbol));
  }
  return position;
}

std::string Recorder::graph_text() { return TracedGraph(*this, {}).text(); }

} // namespace guardjit::trace
