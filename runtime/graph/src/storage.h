#pragma once

#include "names.h"

#include <guardjit/graph/graph.h>

#include <array>
#include <deque>

namespace guardjit::graph {

constexpr std::size_t kOpcodeCount = std::size_t(Opcode::Output) + 1;

struct Graph::Storage {
  using Targets = std::unordered_map<std::string_view, Node::Target>;

  /// Nodes have an arena of their own, so that a walk over them reads nothing else.
  std::pmr::monotonic_buffer_resource node_arena;
  std::pmr::monotonic_buffer_resource arena;
  Namespace names{arena};
  bool may_repeat_names = false;

  /// By id, erased or not.
  std::vector<Node*> nodes;
  std::array<Targets, kOpcodeCount> targets;
  std::unordered_set<std::string_view> types;
  /// Unordered lists of nodes: one for each opcode, then one for each function.
  std::deque<std::vector<Node*>> indexes{kOpcodeCount};

  template <class T>
  void reserve(Node::Array<T>& array, std::size_t size) {
    if (size <= array.capacity)
      return;
    // Doubling bounds what a node that keeps growing leaves behind in the arena.
    array.capacity = std::uint32_t(std::max<std::size_t>(size, 2 * array.capacity));
    array.data = static_cast<T*>(arena.allocate(array.capacity * sizeof(T), alignof(T)));
  }

  template <class T>
  void assign(Node::Array<T>& array, std::span<T> items) {
    std::destroy_n(array.data, std::exchange(array.size, 0));
    reserve(array, items.size());
    std::uninitialized_move(items.begin(), items.end(), array.data);
    array.size = std::uint32_t(items.size());
  }
};

template <class Visit>
void for_each_input(std::span<const Argument> args, std::span<const Keyword> kwargs, Visit visit) {
  for (const Argument& argument : args)
    argument.for_each_node(visit);
  for (const Keyword& keyword : kwargs)
    keyword.value.for_each_node(visit);
}

/// A node's arguments, on their way to being changed.
struct EditedArguments {
  explicit EditedArguments(const Node& node)
      : args(node.args().begin(), node.args().end()),
        kwargs(node.kwargs().begin(), node.kwargs().end()) {}

  void map_nodes(const std::function<Argument(Node*)>& replace) {
    for (Argument& argument : args)
      argument = argument.map_nodes(replace);
    for (Keyword& keyword : kwargs)
      keyword.value = keyword.value.map_nodes(replace);
  }

  Arguments args;
  Keywords kwargs;
};

/// What a node made now starts with; null unless this thread is preserving metadata.
std::shared_ptr<Meta> inherited_meta();

} // namespace guardjit::graph
