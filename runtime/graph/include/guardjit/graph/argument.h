#pragma once

#include <guardjit/constant.h>
#include <guardjit/graph/tensor_types.h>
#include <guardjit/shape_expr.h>

#include <complex>
#include <functional>
#include <span>

namespace guardjit::graph {

class Argument;
class Node;
struct TensorMeta;
using Arguments = std::vector<Argument>;

/// A number that is known only as a formula, such as `2*s0`.
struct Symbolic {
  std::string expression;
  NumberType type = NumberType::Int;
  /// What it was while tracing, or None.
  Constant hint = {};

  bool operator==(const Symbolic&) const = default;
};

/// An immutable tree of constants and nodes: what a node is given, or what it is known to produce.
/// Copies share their storage.
class Argument {
public:
  enum class Kind : std::uint8_t {
    None,
    Bool,
    Int,
    Float,
    Node,
    ScalarType,
    Layout,
    MemoryFormat,
    Complex,
    Symbolic,
    Tensor,
    Object,
    // These have a string().
    String,
    Device,
    /// A dotted Python name: `Ellipsis`, `torch.ops.aten.add.Tensor`.
    Global,
    /// Python source that has no other kind: `b'ab'`, an integer past 64 bits.
    Verbatim,
    // These have items().
    Tuple,
    List,
    Dict,
    Slice,
    /// A call of the class that string() names: `range(0, 3)`, `Pair(a=x, b=y)`.
    Record,
  };

  /// Containers that nest deeper throw Error.
  static constexpr std::uint32_t kMaxDepth = 128;

  Argument() = default;
  template <std::integral T>
  Argument(T value)
      : value_(std::conditional_t<std::same_as<T, bool>, bool, std::int64_t>(value)) {}
  Argument(double value) : value_(value) {}
  /// Null gives None.
  Argument(Node* node) : value_(node ? Variant(node) : Variant()) {}
  Argument(ScalarType value) : value_(value) {}
  Argument(Layout value) : value_(value) {}
  Argument(MemoryFormat value) : value_(value) {}
  Argument(std::complex<double> value);
  Argument(Symbolic value);
  Argument(TensorMeta value);
  Argument(std::string value);
  Argument(const char* value) : Argument(std::string(value)) {}
  explicit Argument(const Constant& constant);

  static Argument device(std::string name);
  static Argument global(std::string name);
  static Argument verbatim(std::string source);
  static Argument tuple(Arguments items);
  static Argument list(Arguments items);
  /// The keys hold no nodes.
  static Argument dict(Arguments keys, Arguments items);
  static Argument slice(Argument start, Argument stop, Argument step = {});
  /// `keys` are the keywords, as strings, of as many of the last items.
  static Argument record(std::string type, Arguments items, Arguments keys = {});

  Kind kind() const { return value_.index() < kBoxed ? Kind(value_.index()) : boxed_kind(); }
  bool is_none() const { return value_.index() == 0; }

  /// Null unless this holds a T: bool, std::int64_t, double, ScalarType, Layout or MemoryFormat.
  template <class T>
  const T* get_if() const {
    return std::get_if<T>(&value_);
  }
  // Each of these is null or empty for the kinds that lack it.
  Node* node() const { return get_if<Node*>() ? *get_if<Node*>() : nullptr; }
  const std::complex<double>* complex() const;
  const Symbolic* symbolic() const;
  const TensorMeta* tensor() const;
  Constant::Object object() const;
  std::string_view string() const;
  std::span<const Argument> items() const;
  std::span<const Argument> keys() const;

  bool has_nodes() const { return node() || (value_.index() == kBoxed && box_has_nodes()); }
  /// Left to right, with repeats.
  template <class Visit>
  void for_each_node(Visit&& visit) const {
    if (Node* found = node())
      visit(found);
    else if (has_nodes())
      for (const Argument& item : items())
        item.for_each_node(visit);
  }
  /// This, with each node replaced by what `replace` makes of it.
  Argument map_nodes(const std::function<Argument(Node*)>& replace) const;

  /// As Python's `repr` would write it; a node is its name.
  std::string text() const;
  /// Exact in kind, and by bits for floats.
  bool operator==(const Argument& other) const;

private:
  struct Box;
  using Variant = std::variant<std::monostate, bool, std::int64_t, double, Node*, ScalarType,
                               Layout, MemoryFormat, std::shared_ptr<const Box>>;
  static constexpr std::size_t kBoxed = std::variant_size_v<Variant> - 1;

  explicit Argument(Box box);
  template <class T>
  const T* unbox() const;
  Kind boxed_kind() const;
  bool box_has_nodes() const;

  Variant value_;
};

/// A tensor without its data. Each size, stride and offset is an Int or a Symbolic.
struct TensorMeta {
  ScalarType dtype = ScalarType::Float32;
  Arguments sizes = {};
  Arguments strides = {};
  Argument storage_offset = 0;
  std::string device = "cpu";
  Layout layout = Layout::Strided;
  bool requires_grad = false;
  /// The abstract-value mode that made it, if one did.
  Constant::Object mode = {};

  bool operator==(const TensorMeta&) const = default;
};

struct Keyword {
  std::string name;
  Argument value;

  bool operator==(const Keyword&) const = default;
};
using Keywords = std::vector<Keyword>;

/// Null if no keyword has this name.
const Argument* find_keyword(std::span<const Keyword> keywords, std::string_view name);
void set_keyword(Keywords& keywords, std::string_view name, Argument value);

} // namespace guardjit::graph
