#include "storage.h"

namespace guardjit::graph {

const Meta& Node::no_meta() {
  static const Meta empty;
  return empty;
}

Meta& Node::edit_meta() {
  if (meta_.use_count() != 1)
    meta_ = std::make_shared<Meta>(meta());
  return *meta_;
}

void Node::require_live() const {
  if (erased_)
    throw Error("node '" + std::string(name_) + "' has been erased");
}

void Node::set_arguments(Arguments args, Keywords kwargs) {
  require_live();
  graph_->store_arguments(*this, args, kwargs, graph_->check_arguments(opcode_, args, kwargs));
}

void Node::set_arg(std::size_t index, Argument value) {
  if (index >= args_.size)
    throw Error("node '" + std::string(name_) + "' has no argument " + std::to_string(index));
  EditedArguments edited(*this);
  edited.args[index] = std::move(value);
  set_arguments(std::move(edited.args), std::move(edited.kwargs));
}

void Node::set_kwarg(std::string_view name, Argument value) {
  EditedArguments edited(*this);
  set_keyword(edited.kwargs, name, std::move(value));
  set_arguments(std::move(edited.args), std::move(edited.kwargs));
}

void Node::replace_input(Node* from, Node* to) {
  graph_->require_own(to, "the replacement");
  EditedArguments edited(*this);
  edited.map_nodes([&](Node* input) { return input == from ? to : input; });
  set_arguments(std::move(edited.args), std::move(edited.kwargs));
}

std::vector<Node*> Node::replace_all_uses_with(Node* to,
                                               const std::function<bool(const Node&)>& filter) {
  graph_->require_own(to, "the replacement");
  std::vector<Node*> changed(users().begin(), users().end());
  std::erase_if(changed, [&](Node* user) { return user == to || (filter && !filter(*user)); });
  for (Node* user : changed)
    user->replace_input(this, to);
  return changed;
}

void Node::set_target(std::string_view target) {
  require_live();
  graph_->unindex(*this);
  graph_->index(*this, target);
}

void Node::set_type(std::string_view type) {
  Graph::Storage& storage = *graph_->storage_;
  const auto found = storage.types.find(type);
  type_ = &*(found != storage.types.end() ? found
                                          : storage.types.insert(save(storage.arena, type)).first);
}

void Node::rename(std::string_view candidate) {
  if (candidate != name_)
    name_ = graph_->storage_->names.create(candidate);
}

} // namespace guardjit::graph
