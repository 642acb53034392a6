// A saved Graph. It names values, not nodes: a call with several results lists them, and the
// `getitem` nodes that take them apart are made here. A nested graph is an argument of its call.

#include "schema.h"

#include <fmt/format.h>

#include <algorithm>

namespace guardjit::tools {
namespace {

using graph::Argument;
using graph::Arguments;
using graph::Node;
using graph::Opcode;

constexpr std::int64_t kPositional = 1;

class GraphReader final : References {
public:
  GraphReader(std::span<const graph::InputSpec> inputs, graph::Module& module)
      : inputs_(inputs), module_(module), graph_(module.add_graph()) {}

  void read(Json json) {
    read_values(json);
    std::size_t position = 0;
    for (const Json input : json["inputs"].items())
      read_input(input, position++);
    for (const Json call : json["nodes"].items())
      read_call(call);

    Arguments results;
    for (const Json output : json["outputs"].items())
      results.push_back(read_argument(output, *this));
    const auto is_single = json.find("is_single_tensor_return");
    if (is_single && is_single->boolean() && results.size() != 1)
      is_single->fail(fmt::format("the graph has {} outputs", results.size()));
    graph_.output(is_single && is_single->boolean() ? results[0] : Argument::tuple(results));
    resolve_stand_ins();
  }

private:
  void read_values(Json json) {
    for (const Json tensor : json["tensor_values"].fields())
      values_[tensor.key()] = read_tensor_meta(tensor);
    for (const auto& [field, type] : {std::pair("sym_int_values", NumberType::Int),
                                      {"sym_float_values", NumberType::Float},
                                      {"sym_bool_values", NumberType::Bool}})
      if (const auto numbers = json.find(field))
        for (const Json number : numbers->fields())
          values_[number.key()] = read_symbolic(number, type);
    if (const auto objects = json.find("custom_obj_values"))
      for (const Json object : objects->fields())
        values_[object.key()] =
            Argument::record("CustomObjArgument", {std::string(object["class_fqn"].string())});
  }

  /// Makes `node` the value of this name.
  Node* define(std::string_view name, Node* node) {
    nodes_[name] = node;
    if (const auto value = values_.find(name); value != values_.end())
      node->edit_meta().value = value->second;
    return node;
  }

  void read_input(Json json, std::size_t position) {
    if (const auto name = read_value_name(json)) {
      define(*name, graph_.create(Opcode::Placeholder, *name, {}, {},
                                  {.name = *name, .exact_name = true}));
      return;
    }
    // PyTorch looks in the program's signature even for a nested graph.
    const bool is_named = position < inputs_.size() && !inputs_[position].argument.name.empty();
    Argument value = read_argument(json, *this);
    graph_.placeholder(is_named ? inputs_[position].argument.name : fmt::format("arg{}", position))
        ->edit_meta()
        .value = std::move(value);
  }

  void read_call(Json json) {
    const std::string_view target = read_target(json["target"]);
    Arguments args;
    graph::Keywords kwargs;
    for (const Json input : json["inputs"].items()) {
      Argument value = read_argument(input["arg"], *this);
      const std::string_view name = input["name"].string();
      const auto kind = input.find("kind");
      // Before arguments had kinds, only schemas' could be keywords. `from` never can.
      const bool is_positional =
          kind ? kind->integer() == kPositional : !target.starts_with("torch.ops.");
      if (is_positional || name.empty() || name == "from")
        args.push_back(std::move(value));
      else
        kwargs.push_back({std::string(read_name(input["name"])), std::move(value)});
    }

    const auto outputs = json["outputs"].items();
    const auto first = outputs.has_one() ? std::optional(*outputs.begin()) : std::nullopt;
    const auto is_bare = json.find("is_hop_single_tensor_return");
    const bool is_wrapped =
        target.starts_with("torch.ops.higher_order.") && !(is_bare && is_bare->boolean());
    const auto value_name = first && !is_wrapped ? read_value_name(*first) : std::nullopt;
    const auto name = json.find("name");
    Node* node = graph_.create(Opcode::CallFunction, target, std::move(args), std::move(kwargs),
                               {.name = value_name                        ? *value_name
                                        : name && !name->string().empty() ? read_name(*name)
                                                                          : "",
                                .exact_name = value_name.has_value()});
    if (const auto trace = json["metadata"].find("stack_trace"))
      node->edit_meta().stack_trace = trace->string();

    if (value_name) {
      define(*value_name, node);
    } else if (first && first->choice().key() == "as_none") {
      node->edit_meta().value = Argument();
      node->rename(fmt::format("{}_unused", short_name(target)));
    } else if (first && first->choice().key() == "as_tensors") {
      unpack(node, first->choice());
    } else if (!outputs.empty()) {
      unpack(node, json["outputs"]);
    }
  }

  /// Python's `__name__`, which for an overload is `add.Tensor`.
  static std::string_view short_name(std::string_view target) {
    constexpr std::string_view kOperators = "torch.ops.";
    return target.substr(
        (target.starts_with(kOperators) ? target.find('.', kOperators.size()) : target.rfind('.')) +
        1);
  }

  /// Adds a `getitem` for each item of `list`, and for each of theirs.
  void unpack(Node* whole, Json list) {
    Arguments values;
    for (const Json item : list.items()) {
      const auto take = [&](const graph::NodeOptions& options) {
        return graph_.create(Opcode::CallFunction, "operator.getitem", {whole, values.size()}, {},
                             options);
      };
      const auto name =
          list.key() == "as_tensors" ? read_name(item["name"]) : read_value_name(item);
      Node* part = nullptr;
      if (name) {
        part = define(*name, take({.name = *name, .exact_name = true}));
      } else if (item.choice().key() == "as_tensors") {
        unpack(part = take({}), item.choice());
      } else {
        Argument value = read_argument(item, *this);
        part = take({.name = value.is_none() ? "as_none" : ""});
        part->edit_meta().value = std::move(value);
      }
      values.push_back(part->meta().value.value_or(Argument()));
    }
    whole->edit_meta().value = Argument::tuple(std::move(values));
    nodes_[whole->name()] = whole;
  }

  /// An erased node stands in for a name that has no definition yet.
  Argument node(std::string_view name) override {
    Node*& node = nodes_[name];
    if (!node) {
      node = graph_.create(Opcode::Placeholder, name, {}, {}, {.name = name, .exact_name = true});
      graph_.erase(node);
    }
    return node;
  }

  /// A name that is used before its definition, or that has none, is left for lint to report.
  void resolve_stand_ins() {
    const auto resolve = [&](Node* input) {
      return input->erased() ? nodes_.at(input->name()) : input;
    };
    for (Node* user : graph_.nodes()) {
      if (std::ranges::none_of(user->inputs(), &Node::erased))
        continue;
      Arguments args(user->args().begin(), user->args().end());
      graph::Keywords kwargs(user->kwargs().begin(), user->kwargs().end());
      for (Argument& arg : args)
        arg = arg.map_nodes(resolve);
      for (graph::Keyword& keyword : kwargs)
        keyword.value = keyword.value.map_nodes(resolve);
      user->set_arguments(std::move(args), std::move(kwargs));
    }
  }

  Argument subgraph(Json json) override {
    const std::string_view name = read_name(json["name"]);
    read_graph(json["graph"], inputs_, module_.add_submodule(name));
    return graph_.create(Opcode::GetAttr, name, {}, {}, {.name = name});
  }

  std::span<const graph::InputSpec> inputs_;
  graph::Module& module_;
  graph::Graph& graph_;
  std::unordered_map<std::string_view, Argument> values_;
  std::unordered_map<std::string_view, Node*> nodes_;
};

} // namespace

void read_graph(Json json, std::span<const graph::InputSpec> inputs, graph::Module& module) {
  GraphReader(inputs, module).read(json);
}

} // namespace guardjit::tools
