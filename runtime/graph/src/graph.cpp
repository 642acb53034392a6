#include "storage.h"

#include <guardjit/graph/module.h>

#include <algorithm>
#include <atomic>
#include <cstdio>

namespace guardjit::graph {
namespace {

/// The room that appending leaves between the order keys of neighbours.
constexpr std::uint64_t kOrderStep = 1 << 24;

GraphId next_graph_id() {
  static std::atomic<std::int64_t> count = 0;
  return GraphId(count++);
}

std::string quoted(const Node& node) { return "node '" + std::string(node.name()) + "'"; }

void run_hooks(const std::vector<Module::Hook>& hooks, Node& node) {
  // By index and by copy: a hook may add or remove hooks.
  for (std::size_t i = 0; i < hooks.size(); ++i) // NOLINT(modernize-loop-convert)
    Module::Hook{hooks[i]}(node);
}

} // namespace

Graph::Graph() : storage_(std::make_unique<Storage>()), id_(next_graph_id()) {}

Graph::~Graph() {
  for (Node* node : storage_->nodes) {
    storage_->assign(node->args_, {});
    storage_->assign(node->kwargs_, {});
    node->~Node();
  }
}

std::size_t Graph::id_limit() const { return storage_->nodes.size(); }
bool Graph::may_repeat_names() const { return storage_->may_repeat_names; }

void Graph::warn(const std::string& message) const {
  if (on_warning)
    on_warning(message);
  else
    std::fputs(("guardjit: warning: " + message + "\n").c_str(), stderr);
}

void Graph::require_own(const Node* node, std::string_view role) const {
  if (!node)
    throw Error(std::string(role) + " is null");
  if (node->graph_ != this)
    throw Error(std::string(role) + ", " + quoted(*node) + ", belongs to another graph");
}

// Creation

/// Returns how many times the arguments name a node.
std::size_t Graph::check_arguments(Opcode opcode, std::span<const Argument> args,
                                   std::span<const Keyword> kwargs) const {
  const auto require = [](bool condition, const char* message) {
    if (!condition)
      throw Error(message);
  };
  require(std::size_t(opcode) < kOpcodeCount, "unknown opcode");
  const std::size_t count = args.size() + kwargs.size();
  if (opcode == Opcode::Placeholder)
    require(args.size() <= 1 && kwargs.empty(), "a placeholder takes no argument but its default");
  else if (opcode == Opcode::GetAttr)
    require(count == 0, "get_attr takes no arguments");
  else if (opcode == Opcode::CallMethod)
    require(!args.empty(), "call_method needs a receiver");
  else if (opcode == Opcode::Output)
    require(count == 1 && kwargs.empty(), "an output takes one argument");

  std::size_t uses = 0;
  for_each_input(args, kwargs, [&](const Node* input) {
    require_own(input, "an argument");
    ++uses;
  });
  return uses;
}

void Graph::store_arguments(Node& node, std::span<Argument> args, std::span<Keyword> kwargs,
                            std::size_t uses) {
  for (const Node::Use& use : std::span(node.inputs_.data, std::exchange(node.inputs_.size, 0))) {
    (use.previous ? use.previous->next : use.input->first_user_) = use.next;
    (use.next ? use.next->previous : use.input->last_user_) = use.previous;
    --use.input->user_count_;
  }
  storage_->reserve(node.inputs_, uses);
  storage_->assign(node.args_, args);
  storage_->assign(node.kwargs_, kwargs);
  for_each_input(node.args(), node.kwargs(), [&](Node* input) {
    Node::Use* last = input->last_user_;
    if (last && last->user == &node)
      return;
    auto* use =
        new (node.inputs_.data + node.inputs_.size++) Node::Use{input, &node, last, nullptr};
    (last ? last->next : input->first_user_) = input->last_user_ = use;
    ++input->user_count_;
  });
}

void Graph::index(Node& node, std::string_view target) {
  Storage& storage = *storage_;
  Storage::Targets& targets = storage.targets[std::size_t(node.opcode_)];
  auto found = targets.find(target);
  if (found == targets.end()) {
    const Node::Target entry{
        .text = save(storage.arena, target),
        .default_name = save(storage.arena, default_name(node.opcode_, target)),
        .index = node.opcode_ == Opcode::CallFunction ? &storage.indexes.emplace_back()
                                                      : &storage.indexes[std::size_t(node.opcode_)],
    };
    found = targets.emplace(entry.text, entry).first;
  }
  node.target_ = &found->second;
  node.index_slot_ = std::uint32_t(node.target_->index->size());
  node.target_->index->push_back(&node);
}

void Graph::unindex(Node& node) {
  std::vector<Node*>& index = *node.target_->index;
  index[node.index_slot_] = index.back();
  index.back()->index_slot_ = node.index_slot_;
  index.pop_back();
}

void Graph::link_after(Node* previous, Node& node) {
  Node*& slot = previous ? previous->next_ : first_;
  node.previous_ = previous;
  node.next_ = std::exchange(slot, &node);
  (node.next_ ? node.next_->previous_ : last_) = &node;

  // Dietz and Sleator's list labelling: renumber the shortest run whose keys have room to spare.
  const std::uint64_t floor = previous ? previous->order_ : 0;
  std::uint64_t shares = 2;
  Node* end = node.next_;
  for (; end && end->order_ - floor <= shares * shares; end = end->next_)
    ++shares;
  const std::uint64_t step = end ? (end->order_ - floor) / shares : kOrderStep;
  std::uint64_t order = floor;
  for (Node* each = &node; each != end; each = each->next_)
    each->order_ = order += step;
}

void Graph::unlink(Node& node) {
  (node.previous_ ? node.previous_->next_ : first_) = node.next_;
  (node.next_ ? node.next_->previous_ : last_) = node.previous_;
}

Node* Graph::add(Opcode opcode, std::string_view target, std::span<Argument> args,
                 std::span<Keyword> kwargs, const NodeOptions& options,
                 std::shared_ptr<Meta> meta) {
  const std::size_t uses = check_arguments(opcode, args, kwargs);
  Storage& storage = *storage_;
  Node* node = new (storage.node_arena.allocate(sizeof(Node), alignof(Node)))
      Node(*this, NodeId(storage.nodes.size()), opcode);
  storage.nodes.push_back(node);
  index(*node, target);
  if (options.exact_name && !options.name.empty()) {
    storage.may_repeat_names |= !storage.names.claim(options.name);
    node->name_ = save(storage.arena, options.name);
  } else {
    node->name_ =
        storage.names.create(options.name.empty() ? node->target_->default_name : options.name);
  }
  if (!options.type.empty())
    node->set_type(options.type);
  node->meta_ = std::move(meta);
  store_arguments(*node, args, kwargs, uses);

  // An anchor that has been erased stands for the gap that it left.
  if (insertion_.after) {
    link_after(Node::live(insertion_.anchor, &Node::previous_), *node);
    insertion_.anchor = node;
  } else {
    const Node* next = Node::live(insertion_.anchor, &Node::next_);
    link_after(next ? next->previous_ : last_, *node);
  }
  ++size_;
  if (owner_)
    run_hooks(owner_->on_create, *node);
  return node;
}

Node* Graph::create(Opcode opcode, std::string_view target, Arguments args, Keywords kwargs,
                    const NodeOptions& options) {
  return add(opcode, target, args, kwargs, options, inherited_meta());
}

Node* Graph::placeholder(std::string_view name, std::optional<Argument> default_value) {
  return create(Opcode::Placeholder, name,
                default_value ? Arguments{std::move(*default_value)} : Arguments());
}

Node* Graph::warn_if_unresolved(Node* node) const {
  if (owner_)
    if (const auto reason = owner_->why_unresolved(node->opcode(), node->target()))
      warn(quoted(*node) + ": " + *reason);
  return node;
}

Node* Graph::get_attr(std::string_view path) {
  return warn_if_unresolved(create(Opcode::GetAttr, path));
}

Node* Graph::call_module(std::string_view path, Arguments args, Keywords kwargs) {
  return warn_if_unresolved(create(Opcode::CallModule, path, std::move(args), std::move(kwargs)));
}

Node* Graph::call_function(std::string_view function, Arguments args, Keywords kwargs) {
  return create(Opcode::CallFunction, function, std::move(args), std::move(kwargs));
}

Node* Graph::call_method(std::string_view method, Arguments args, Keywords kwargs) {
  return create(Opcode::CallMethod, method, std::move(args), std::move(kwargs));
}

Node* Graph::output(Argument result) {
  return create(Opcode::Output, "output", {std::move(result)});
}

// Position

Scope Graph::inserting_before(Node* anchor) {
  if (anchor)
    require_own(anchor, "the anchor");
  return Scope::set(insertion_, {anchor, anchor == nullptr});
}

Scope Graph::inserting_after(Node* anchor) {
  if (anchor)
    require_own(anchor, "the anchor");
  return Scope::set(insertion_, {anchor, anchor != nullptr});
}

void Graph::move(Node* node, Node* anchor, bool after) {
  require_own(node, "the node to move");
  require_own(anchor, "the anchor");
  node->require_live();
  anchor->require_live();
  if (node == anchor)
    return;
  unlink(*node);
  link_after(after ? anchor : anchor->previous_, *node);
}

void Graph::erase(Node* node) {
  require_own(node, "the node to erase");
  if (node->erased_)
    return warn(quoted(*node) + " has already been erased");
  const auto require_unused = [node] {
    if (node->first_user_)
      throw Error("cannot erase " + quoted(*node) + ": " + quoted(*node->first_user_->user) +
                  " still uses it");
  };
  require_unused();
  if (owner_ && !owner_->on_erase.empty()) {
    run_hooks(owner_->on_erase, *node);
    if (node->erased_)
      return;
    require_unused();
  }
  store_arguments(*node, {}, {}, 0);
  unindex(*node);
  unlink(*node);
  node->erased_ = true;
  --size_;
}

// Queries

std::vector<Node*> Graph::find_nodes(Opcode opcode, std::optional<std::string_view> target) const {
  std::vector<Node*> nodes;
  if (target) {
    const Storage::Targets& targets = storage_->targets.at(std::size_t(opcode));
    if (const auto found = targets.find(*target); found != targets.end())
      std::ranges::copy_if(*found->second.index, std::back_inserter(nodes),
                           [&](const Node* node) { return node->target_ == &found->second; });
  } else if (opcode == Opcode::CallFunction) {
    throw Error("finding call_function nodes needs a target");
  } else {
    nodes = storage_->indexes.at(std::size_t(opcode));
  }
  if (!std::ranges::is_sorted(nodes, {}, &Node::order_))
    std::ranges::sort(nodes, {}, &Node::order_);
  return nodes;
}

Node* Graph::output_node() const {
  if (!last_ || last_->opcode_ != Opcode::Output)
    throw Error("the graph does not end with an output");
  return last_;
}

// Copies

Node* Graph::copy(const Node& node, const std::function<Argument(Node*)>& map, bool exact_name) {
  EditedArguments edited(node);
  if (map)
    edited.map_nodes(map);
  return add(node.opcode_, node.target(), edited.args, edited.kwargs,
             {node.name_, node.type(), exact_name}, node.meta_);
}

Node* Graph::copy_node(const Node& node, const std::function<Argument(Node*)>& map) {
  return copy(node, map, false);
}

std::optional<Argument> Graph::copy_graph(const Graph& other, NodeMap<Node*>& copies) {
  // Listed first, because `other` may be this graph.
  std::vector<const Node*> pending;
  const Node* output = other.first_;
  for (; output && (output->opcode_ != Opcode::Output || copies[output]); output = output->next_) {
    if (copies[output])
      continue;
    for (const Node* input : output->inputs())
      if (!copies[input] && (input->erased_ || !input->precedes(*output)))
        throw Error(quoted(*output) + " uses " + quoted(*input) + " before it is defined");
    pending.push_back(output);
  }
  const std::function<Argument(Node*)> map = [&](Node* input) {
    require_own(copies[input], "the copy of an input");
    return copies[input];
  };
  for (const Node* node : pending)
    copies[node] = copy(*node, map, false);
  return output ? std::optional(output->args()[0].map_nodes(map)) : std::nullopt;
}

std::unique_ptr<Graph> Graph::clone() const {
  auto result = std::make_unique<Graph>();
  result->convention = convention;
  result->body_transformer_ = body_transformer_;
  std::vector<Node*> copies(id_limit());
  const std::function<Argument(Node*)> map = [&](Node* input) {
    if (Node* found = copies[std::size_t(input->id_)])
      return found;
    throw Error(quoted(*input) + " is used before it is defined");
  };
  for (const Node* node : nodes())
    copies[std::size_t(node->id_)] = result->copy(*node, map, true);
  return result;
}

Scope Graph::on_generate_code(const std::function<BodyTransformer(BodyTransformer)>& make) {
  return Scope::set(body_transformer_, make(body_transformer_));
}

} // namespace guardjit::graph
