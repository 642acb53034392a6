// Assumes that the registry is right about what it calls pure. Preserves the results and the
// effects of every graph, in their order; an error that only an unused pure node would raise is
// lost.

#include <guardjit/graph/dead_code.h>

#include <guardjit/graph/lint.h>
#include <guardjit/graph/module.h>
#include <guardjit/graph/operators.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

namespace guardjit::graph {
namespace {

Module* submodule_of(const Node& node) {
  const Module* owner = node.graph().owner();
  return owner ? owner->find_submodule(node.target()) : nullptr;
}

/// Whether one of PyTorch's functions or methods made the value.
bool comes_from_torch(const Node& node) {
  return find_operator(node) &&
         (node.opcode() == Opcode::CallMethod || node.target().starts_with("torch."));
}

/// Some methods that leave a tensor alone change a list, a queue, a NumPy array, a set or a
/// Counter. PyTorch makes lists and arrays, but neither of the last two.
bool may_write_other_receiver(const Node& method) {
  const std::string_view name = method.target();
  const bool changes_set = name == "add" || name == "subtract";
  if (!changes_set && name != "sort" && name != "put" && name != "resize")
    return false;
  const Node* receiver = method.args().empty() ? nullptr : method.args()[0].node();
  if (!receiver)
    return true;
  const auto& value = receiver->meta().value;
  return receiver->type() != "torch.Tensor" && !(value && value->tensor()) &&
         !(changes_set && comes_from_torch(*receiver));
}

/// Judges nodes, and remembers what it learns about operators and child graphs.
class Judge {
public:
  explicit Judge(bool keep_random) : keep_random_(keep_random) {}

  bool is_impure(const Node& node) {
    switch (node.opcode()) {
    case Opcode::Placeholder:
    case Opcode::Output:
      return true;
    case Opcode::GetAttr:
      return false;
    case Opcode::CallModule: {
      const Module* module = submodule_of(node);
      return !module || module->impure || (module->graph() && has_effects(*module->graph()));
    }
    case Opcode::CallMethod:
      if (may_write_other_receiver(node))
        return true;
      break;
    case Opcode::CallFunction:
      break;
    }
    const auto [found, added] = operators_.try_emplace(node.target().data());
    if (added)
      found->second = find_operator(node);
    const Operator* entry = found->second;
    const auto applies = [&](const Effect& effect) {
      return counts(effect) && effect.applies_to(node);
    };
    return !entry || std::ranges::any_of(entry->effects, applies) ||
           (entry->kind == Operator::Kind::HigherOrder && runs_effects(node));
  }

private:
  static constexpr std::size_t kMaxDepth = 256;

  bool counts(const Effect& effect) const {
    return keep_random_ || effect.kind != Effect::Kind::Random;
  }

  /// Whether what a higher-order operator is given to run has effects, or cannot be seen.
  bool runs_effects(const Node& node) {
    const bool functionalized = node.target().find("auto_functionalized") != std::string::npos;
    bool seen = false;
    for (const Argument& argument : node.args()) {
      if (argument.kind() == Argument::Kind::Global) {
        const Operator* entry = find_operator(argument.string());
        const auto applies = [&](const Effect& effect) {
          return counts(effect) && !(functionalized && effect.kind == Effect::Kind::Writes);
        };
        if (!entry || std::ranges::any_of(entry->effects, applies))
          return true;
        seen = true;
      }
    }
    for (const Node* input : node.inputs()) {
      if (input->opcode() != Opcode::GetAttr)
        continue;
      if (!input->graph().owner())
        return true;
      if (const Module* module = submodule_of(*input)) {
        if (module->impure || !module->graph() || has_effects(*module->graph()))
          return true;
        seen = true;
      }
    }
    return !seen;
  }

  bool has_effects(const Graph& graph) {
    // Until the answer is in, a graph that reaches itself finds that it has effects.
    const auto [found, added] = graphs_.try_emplace(&graph, true);
    bool& answer = found->second;
    if (!added || depth_ == kMaxDepth)
      return answer;
    ++depth_;
    answer = std::ranges::any_of(graph.nodes(), [&](const Node* node) {
      return node->opcode() != Opcode::Placeholder && node->opcode() != Opcode::Output &&
             is_impure(*node);
    });
    --depth_;
    return answer;
  }

  bool keep_random_;
  std::size_t depth_ = 0;
  /// By the address of the interned target.
  std::unordered_map<const char*, const Operator*> operators_;
  std::unordered_map<const Graph*, bool> graphs_;
};

/// `root`, and the graphs that `get_attr` nodes lead to from it.
std::vector<Graph*> reachable_graphs(Graph& root) {
  std::vector<Graph*> graphs{&root};
  std::unordered_set<Graph*> seen{&root};
  for (std::size_t i = 0; i < graphs.size(); ++i)
    if (graphs[i]->owner())
      for (const Node* node : graphs[i]->find_nodes(Opcode::GetAttr))
        if (const Module* module = submodule_of(*node))
          if (module->graph() && seen.insert(module->graph()).second)
            graphs.push_back(module->graph());
  return graphs;
}

} // namespace

bool is_impure(const Node& node, bool keep_random) { return Judge(keep_random).is_impure(node); }

Result<bool> eliminate_dead_code(Graph& graph, const DeadCodeOptions& options) {
  const std::vector<Graph*> graphs = reachable_graphs(graph);
  for (const Graph* each : graphs)
    if (const std::vector<LintError> errors = lint(*each); !errors.empty())
      return Error(errors.front().message);

  Judge judge(options.keep_random);
  bool changed = false;
  for (Graph* each : graphs) {
    for (Node* node : each->reversed_nodes()) {
      if (!node->users().empty() || node->opcode() == Opcode::Output ||
          (options.keep ? options.keep(*node) : judge.is_impure(*node)))
        continue;
      each->erase(node);
      changed = true;
    }
  }
  return changed;
}

} // namespace guardjit::graph
