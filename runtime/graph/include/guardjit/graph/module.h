#pragma once

#include <guardjit/graph/graph.h>

#include <map>

namespace guardjit::graph {

struct Attribute {
  enum class Kind : std::uint8_t { Parameter, Buffer, Constant, TreeSpec, Module };

  Kind kind = Kind::Constant;
  Argument value = {};
  /// Of Kind::Module.
  std::shared_ptr<Module> module = {};
};

/// What `get_attr` and `call_module` nodes refer to: a tree of named attributes, in which any
/// module may have a graph. A module without one is opaque. No module may contain itself.
class Module {
public:
  using Attributes = std::map<std::string, Attribute, std::less<>>;
  using Hook = std::function<void(Node&)>;

  /// set() throws Error for a path of more names.
  static constexpr std::size_t kMaxPathLength = 256;

  Module() = default;
  // The graph holds the address.
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;

  Graph* graph() const { return graph_.get(); }
  /// Takes `graph`, or an empty one, in place of any that this had.
  Graph& add_graph(std::unique_ptr<Graph> graph = std::make_unique<Graph>());

  const Attributes& attributes() const { return attributes_; }
  /// Sets a dotted path, making the modules on the way. Throws Error if something else is there.
  Attribute& set(std::string_view path, Attribute attribute);
  Module& add_submodule(std::string_view path,
                        std::shared_ptr<Module> module = std::make_shared<Module>());
  /// Null unless the path leads through modules to an attribute.
  const Attribute* find(std::string_view path) const;
  Module* find_submodule(std::string_view path) const;
  /// Why a node with this opcode cannot refer to `path`, if it cannot. What lies inside an
  /// attribute that is no module is unknown, and `get_attr` may read it.
  std::optional<std::string> why_unresolved(Opcode opcode, std::string_view path) const;

  /// The Python class, if it matters.
  std::string class_name;
  /// Whether a call must be kept although nothing uses its result.
  bool impure = false;
  /// Called once a node is in the graph, and before one leaves it.
  std::vector<Hook> on_create;
  std::vector<Hook> on_erase;

private:
  Attributes attributes_;
  std::unique_ptr<Graph> graph_;
};

} // namespace guardjit::graph
