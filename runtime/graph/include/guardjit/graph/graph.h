#pragma once

#include <guardjit/graph/convention.h>
#include <guardjit/graph/node.h>
#include <guardjit/graph/scope.h>

namespace guardjit::graph {

class Module;

/// Something for each node of one graph; value-initialised until it is set.
template <class T>
class NodeMap {
public:
  T& operator[](const Node* node) {
    const auto index = std::size_t(node->id());
    if (index >= items_.size())
      items_.resize(std::max(index + 1, 2 * items_.size()));
    return items_[index].value;
  }

private:
  /// Keeps clear of vector<bool>.
  struct Item {
    T value{};
  };
  std::vector<Item> items_;
};

struct NodeOptions {
  /// The node takes a free name like this one, or else like its target.
  std::string_view name = {};
  std::string_view type = {};
  /// Takes `name` even if it is reserved or in use, as readers of saved graphs must.
  bool exact_name = false;
};

/// An ordered list of nodes. Misuse throws Error and changes nothing. Any number of threads may
/// read a graph that none is editing.
class Graph {
public:
  /// Survives any edit, even of the node that it stands on.
  template <bool kForward>
  class Nodes {
  public:
    struct Iterator {
      using value_type = Node*;
      using difference_type = std::ptrdiff_t;

      Node* operator*() const { return node; }
      Iterator& operator++() {
        node = kForward ? node->next() : node->previous();
        return *this;
      }
      Iterator operator++(int) { return std::exchange(*this, ++Iterator(*this)); }
      bool operator==(const Iterator&) const = default;

      Node* node = nullptr;
    };

    explicit Nodes(const Graph& graph) : graph_(&graph) {}
    Iterator begin() const { return {kForward ? graph_->first_ : graph_->last_}; }
    Iterator end() const { return {}; }

  private:
    const Graph* graph_;
  };

  /// A graph with no owner. Module::add_graph() makes one that has.
  Graph();
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph();

  GraphId id() const { return id_; }
  Module* owner() const { return owner_; }
  std::size_t size() const { return size_; }
  /// Above every NodeId so far.
  std::size_t id_limit() const;
  Nodes<true> nodes() const { return Nodes<true>(*this); }
  Nodes<false> reversed_nodes() const { return Nodes<false>(*this); }

  /// Adds a node at the insertion point. See provenance.h for the metadata that it starts with.
  Node* create(Opcode opcode, std::string_view target, Arguments args = {}, Keywords kwargs = {},
               const NodeOptions& options = {});
  Node* placeholder(std::string_view name, std::optional<Argument> default_value = {});
  /// With an owner, this and call_module() warn if the path leads nowhere.
  Node* get_attr(std::string_view path);
  Node* call_module(std::string_view path, Arguments args = {}, Keywords kwargs = {});
  Node* call_function(std::string_view function, Arguments args = {}, Keywords kwargs = {});
  Node* call_method(std::string_view method, Arguments args, Keywords kwargs = {});
  Node* output(Argument result);

  /// Nodes are appended, unless one of these is in force; keep() makes it permanent. Either way
  /// they land in the order of their making. Before null is the start, and after null the end.
  Scope inserting_before(Node* anchor);
  Scope inserting_after(Node* anchor);
  void move_before(Node* node, Node* anchor) { move(node, anchor, false); }
  void move_after(Node* node, Node* anchor) { move(node, anchor, true); }

  /// The node must have no users. Erasing it again warns.
  void erase(Node* node);

  /// In graph order, from an index. Opcode::CallFunction needs a target.
  std::vector<Node*> find_nodes(Opcode opcode, std::optional<std::string_view> target = {}) const;
  /// Throws Error unless the last node is an output.
  Node* output_node() const;
  /// False if no two nodes have ever had one name.
  bool may_repeat_names() const;

  /// Copies a node of any graph to the insertion point, with its inputs mapped.
  Node* copy_node(const Node& node, const std::function<Argument(Node*)>& map = {});
  /// Copies the nodes of `other` that `copies` lacks, up to its output, and records them there.
  /// Returns the output's mapped result, if there is an output.
  std::optional<Argument> copy_graph(const Graph& other, NodeMap<Node*>& copies);
  /// Everything but the owner and the warning handler.
  std::unique_ptr<Graph> clone() const;

  /// How the generated function takes and returns values.
  Convention convention;
  const BodyTransformer& body_transformer() const { return body_transformer_; }
  /// Installs what `make` returns. It is given the previous transformer, perhaps empty, to chain.
  Scope on_generate_code(const std::function<BodyTransformer(BodyTransformer)>& make);

  /// Warnings go to standard error unless this is set.
  std::function<void(const std::string&)> on_warning;

private:
  friend Module;
  friend Node;
  struct Storage;

  /// After a null anchor is the start, and before one the end.
  struct InsertionPoint {
    Node* anchor = nullptr;
    bool after = false;
  };

  Node* add(Opcode opcode, std::string_view target, std::span<Argument> args,
            std::span<Keyword> kwargs, const NodeOptions& options, std::shared_ptr<Meta> meta);
  Node* copy(const Node& node, const std::function<Argument(Node*)>& map, bool exact_name);
  void require_own(const Node* node, std::string_view role) const;
  std::size_t check_arguments(Opcode opcode, std::span<const Argument> args,
                              std::span<const Keyword> kwargs) const;
  void store_arguments(Node& node, std::span<Argument> args, std::span<Keyword> kwargs,
                       std::size_t uses);
  void index(Node& node, std::string_view target);
  void unindex(Node& node);
  void link_after(Node* previous, Node& node);
  void unlink(Node& node);
  void move(Node* node, Node* anchor, bool after);
  Node* warn_if_unresolved(Node* node) const;
  void warn(const std::string& message) const;

  std::unique_ptr<Storage> storage_;
  GraphId id_;
  Module* owner_ = nullptr;
  Node* first_ = nullptr;
  Node* last_ = nullptr;
  std::size_t size_ = 0;
  InsertionPoint insertion_;
  BodyTransformer body_transformer_;
};

} // namespace guardjit::graph
