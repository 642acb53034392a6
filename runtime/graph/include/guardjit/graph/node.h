#pragma once

#include <guardjit/graph/argument.h>
#include <guardjit/graph/node_source.h>

#include <optional>
#include <utility>

namespace guardjit::graph {

class Graph;

enum class Opcode : std::uint8_t {
  Placeholder,
  GetAttr,
  CallFunction,
  CallMethod,
  CallModule,
  Output,
};

/// "call_function"
std::string_view to_string(Opcode opcode);
std::optional<Opcode> parse_opcode(std::string_view text);

/// A node's place in side tables: dense, below Graph::id_limit(), and never reused.
enum class NodeId : std::uint32_t {};

/// What is known about a node, besides what it computes.
struct Meta {
  /// What the node produces.
  std::optional<Argument> value = {};
  /// The user's frames as a Python traceback has them; see format_frames().
  std::string stack_trace = {};
  std::vector<NodeSource> from_node = {};
  /// The autograd nodes being run, outermost first.
  std::vector<std::int64_t> grad_fn_seq_nr = {};
  /// The user's annotations.
  Keywords custom = {};
  /// What a placeholder stands for, or each item of an output.
  std::vector<std::string> descriptions = {};
  /// Anything else, such as `torch_fn`.
  Keywords extra = {};

  /// torch.export can print a wrong `num_users`. It is printed back until the real count changes.
  struct Miscount {
    std::size_t real, printed;
  };
  std::optional<Miscount> miscount = {};
};

/// One step of a Graph, which owns it. Its address is good for the graph's life, even once erased.
class Node {
  /// That `user` reads `input`, however many times. It is a link in the input's list of users.
  struct Use {
    Node* input;
    Node* user;
    Use* previous;
    Use* next;
  };

  template <bool kUsers>
  class Uses {
  public:
    struct Iterator {
      using value_type = Node*;
      using difference_type = std::ptrdiff_t;

      Node* operator*() const { return kUsers ? use->user : use->input; }
      Iterator& operator++() {
        use = kUsers ? use->next : use + 1;
        return *this;
      }
      Iterator operator++(int) { return std::exchange(*this, ++Iterator(*this)); }
      bool operator==(const Iterator&) const = default;

      const Use* use = nullptr;
    };

    Uses(const Use* first, std::uint32_t size) : first_(first), size_(size) {}
    Iterator begin() const { return {first_}; }
    Iterator end() const { return {kUsers ? nullptr : first_ + size_}; }
    std::size_t size() const { return size_; }
    bool empty() const { return size_ == 0; }

  private:
    const Use* first_;
    std::uint32_t size_;
  };

public:
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;

  Graph& graph() const { return *graph_; }
  NodeId id() const { return id_; }
  Opcode opcode() const { return opcode_; }
  std::string_view name() const { return name_; }
  /// As torch.fx prints it: `torch.ops.aten.add.Tensor`, `operator.add`, `view`, `layers.0`.
  /// Equal targets of one graph and opcode share their characters.
  std::string_view target() const { return target_->text; }
  /// A Python annotation, such as `torch.Tensor`, or nothing.
  std::string_view type() const { return type_ ? *type_ : std::string_view(); }
  bool erased() const { return erased_; }

  /// A method's receiver, a placeholder's default and an output's result come first.
  std::span<const Argument> args() const { return {args_.data, args_.size}; }
  std::span<const Keyword> kwargs() const { return {kwargs_.data, kwargs_.size}; }
  /// Both hold each node once, in order of first use. Editing arguments invalidates them.
  Uses<false> inputs() const { return {inputs_.data, inputs_.size}; }
  Uses<true> users() const { return {first_user_, user_count_}; }

  /// Null at the ends of the graph.
  Node* next() const { return live(next_, &Node::next_); }
  Node* previous() const { return live(previous_, &Node::previous_); }
  /// In constant time.
  bool precedes(const Node& other) const { return order_ < other.order_; }

  const Meta& meta() const { return meta_ ? *meta_ : no_meta(); }
  /// Copies share metadata until one edits it, so do not hold this across a copy.
  Meta& edit_meta();

  // A node of another graph among the arguments throws Error, and changes nothing.
  void set_arguments(Arguments args, Keywords kwargs);
  void set_arg(std::size_t index, Argument value);
  void set_kwarg(std::string_view name, Argument value);
  void replace_input(Node* from, Node* to);
  /// Redirects each user that `filter` accepts, other than `to` itself, and returns those.
  std::vector<Node*> replace_all_uses_with(Node* to,
                                           const std::function<bool(const Node&)>& filter = {});

  void set_target(std::string_view target);
  void set_type(std::string_view type);
  /// Takes a free name like `candidate`.
  void rename(std::string_view candidate);

private:
  friend Graph;

  /// Interned per graph.
  struct Target {
    std::string_view text;
    /// What nodes are named after.
    std::string_view default_name;
    /// The nodes that find_nodes() searches for this target.
    std::vector<Node*>* index;
  };

  /// Elements in the graph's arena.
  template <class T>
  struct Array {
    T* data = nullptr;
    std::uint32_t size = 0;
    std::uint32_t capacity = 0;
  };

  Node(Graph& graph, NodeId id, Opcode opcode) : id_(id), opcode_(opcode), graph_(&graph) {}
  ~Node() = default;

  static const Meta& no_meta();
  void require_live() const;

  // An erased node keeps its links, so that an iterator standing on it can go on.
  static Node* live(Node* node, Node* Node::* link) {
    while (node && node->erased_)
      node = node->*link;
    return node;
  }

  // What a walk over the graph reads comes first.
  Node* next_ = nullptr;
  Node* previous_ = nullptr;
  std::uint64_t order_ = 0;
  NodeId id_;
  Opcode opcode_;
  bool erased_ = false;
  Array<Use> inputs_;
  std::uint32_t user_count_ = 0;
  std::uint32_t index_slot_ = 0;
  const Target* target_ = nullptr;
  std::string_view name_;
  Array<Argument> args_;
  Array<Keyword> kwargs_;
  Use* first_user_ = nullptr;
  Use* last_user_ = nullptr;
  const std::string_view* type_ = nullptr;
  Graph* graph_;
  std::shared_ptr<Meta> meta_;
};

} // namespace guardjit::graph
