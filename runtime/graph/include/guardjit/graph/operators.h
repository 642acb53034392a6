#pragma once

#include <guardjit/graph/node.h>

namespace guardjit::graph {

/// Where a call passes something.
struct Parameter {
  /// Negative if only the keyword will do.
  int position = -1;
  std::string keyword = {};

  /// Null if the node leaves it out.
  const Argument* in(const Node& node) const;
};

/// Something that a call does besides returning a value.
struct Effect {
  enum class Kind : std::uint8_t { Writes, Random, Other };

  Kind kind = Kind::Other;
  /// Of Kind::Writes.
  Parameter written = {};
  /// False here turns the effect off. So does zero for a draw, and None for anything else.
  std::optional<Parameter> only_if = {};
  bool on_by_default = false;

  bool applies_to(const Node& node) const;
};

struct Operator {
  enum class Kind : std::uint8_t {
    Function,
    /// One overload with a schema, such as `torch.ops.aten.add.Tensor`.
    Schema,
    /// Also has the effects of the graphs and operators that it is given.
    HigherOrder,
  };

  Kind kind = Kind::Function;
  std::vector<Effect> effects = {};
  bool returns_nothing = false;

  /// Whether it has a write that no argument turns off: for a schema, whether that is mutable.
  bool always_mutates() const;
};

// The registry is shared by all threads, and starts with PyTorch's operators and Python's. Names
// are targets; a method `m` is `torch.Tensor.m`.

/// Adds or replaces an entry.
void register_operator(std::string_view name, Operator entry);
/// Null if nothing is known. Entries are never freed.
const Operator* find_operator(std::string_view name);
/// Of a `call_function` or a `call_method`.
const Operator* find_operator(const Node& node);

/// The inputs that the node is known to write to.
std::vector<Node*> mutated_inputs(const Node& node);

} // namespace guardjit::graph
