#include "script.h"
#include "step.h"

namespace guardjit::trace {
namespace {

using graph::Argument;
using graph::Node;

Var constant_of(const Argument& argument) {
  switch (argument.kind()) {
  case Argument::Kind::None:
    return {};
  case Argument::Kind::Bool:
    return *argument.get_if<bool>();
  case Argument::Kind::Int:
    return *argument.get_if<std::int64_t>();
  case Argument::Kind::Float:
    return *argument.get_if<double>();
  case Argument::Kind::String:
    return std::string(argument.string());
  case Argument::Kind::Object:
    return argument.object();
  default:
    throw Error("the interpreter cannot pass " + argument.text() + " to an operator");
  }
}

} // namespace

Kernel interpret(Program& program) {
  const graph::Graph& graph = program.graph();
  const std::vector<Node*> inputs = graph.find_nodes(graph::Opcode::Placeholder);
  Script script(inputs.size());
  graph::NodeMap<Script::Slot> slots;
  graph::NodeMap<std::size_t> uses;
  for (std::size_t i = 0; i < inputs.size(); ++i)
    slots[inputs[i]] = Script::Slot(i);
  const auto slots_of = [&](std::span<const Argument> arguments) {
    std::vector<Script::Slot> found;
    for (const Argument& argument : arguments)
      found.push_back(argument.node() ? slots[argument.node()]
                                      : script.constant(constant_of(argument)));
    return found;
  };

  // A result takes the place of one that is dead, which frees that.
  std::vector<Script::Slot> dead;
  for (const Node* node : graph.nodes()) {
    if (node->opcode() != graph::Opcode::CallFunction)
      continue;
    for (const Node* input : node->inputs())
      if (++uses[input] == input->users().size() && input->opcode() != graph::Opcode::Placeholder)
        dead.push_back(slots[input]);
    if (dead.empty())
      dead.push_back(script.allocate());
    slots[node] = dead.back();
    if (!node->users().empty())
      dead.pop_back();
    script.add(Call{program.operator_of(node)}, slots_of(node->args()), slots[node]);
  }

  std::vector<Script::Slot> results = slots_of(graph.output_node()->args()[0].items());
  return [script = std::move(script), results = std::move(results)](Args x, std::span<Var> out) {
    const auto input = [&](std::size_t i) { return x[i].borrow(); };
    script.with_frame(input, [&](Var* frame) {
      const auto hand_over = [&] {
        for (std::size_t i = 0; i < results.size(); ++i)
          out[i] = script.read(frame, results[i]);
      };
      std::size_t done = 0;
      try {
        script.run(frame, done, script.size());
      } catch (...) {
        // An output to spare is Plan::Salvage::progress.
        if (out.size() > results.size()) {
          hand_over();
          out.back() = done;
        }
        throw;
      }
      hand_over();
    });
  };
}

} // namespace guardjit::trace
