#pragma once

#include <guardjit/shape_expr.h>
#include <guardjit/source.h>
#include <guardjit/stack.h>

#include <boost/container/small_vector.hpp>

#include <optional>
#include <variant>

// What a guard asserts about its source. Every predicate fails if a source cannot be reached.

namespace guardjit {

/// The exact type: a type's name, or a host's own object for it.
struct TypeIs {
  Constant type;
  bool operator==(const TypeIs&) const = default;
};

/// This very object, as the host refers to it.
struct IdIs {
  Constant object;
  bool operator==(const IdIs&) const = default;
};

struct IsNone {
  bool none = true;
  bool operator==(const IsNone&) const = default;
};

/// A weak reference whose referent still lives.
struct IsAlive {
  bool operator==(const IsAlive&) const = default;
};

struct LengthIs {
  std::int64_t length = 0;
  bool operator==(const LengthIs&) const = default;
};

/// Exact in type at any depth, and by bits for floats: 1, 1.0 and True differ, as do 0.0 and -0.0.
struct Equals {
  Constant value;
  bool operator==(const Equals&) const = default;
};

/// The value of a global setting, whose source is a Source::state.
struct StateIs {
  Constant value;
  bool operator==(const StateIs&) const = default;
};

struct HasAttr {
  std::string name;
  bool present = true;
  bool operator==(const HasAttr&) const = default;
};

struct HasKey {
  Constant key;
  bool present = true;
  bool operator==(const HasKey&) const = default;
};

/// These keys and no others, in this order.
struct KeysAre {
  Constant::List keys;
  bool operator==(const KeysAre&) const = default;
};

/// A tensor's metadata. The host gives the numbers their meaning.
struct TensorMatch {
  /// One per dimension; an empty one is dynamic.
  using Dims = boost::container::small_vector<std::optional<std::int64_t>, 2>;

  std::int32_t dtype = 0;
  std::int32_t device = 0;
  std::uint64_t flags = 0;
  Dims sizes = {};
  /// As many as sizes, or none to leave every stride dynamic.
  Dims strides = {};
  /// Whatever else the host matches tensors on.
  Constant extra = {};
  bool operator==(const TensorMatch&) const = default;
};

/// A symbolic shape guard: the expression is defined and true.
struct ShapeGuard {
  ShapeExpr expr;
  bool size_oblivious = false;
  std::optional<StackFrame> user_location = {};
  std::optional<StackFrame> framework_location = {};

  /// "user (framework)" or "(framework)".
  std::string location() const;
  bool operator==(const ShapeGuard& other) const {
    return expr.same_as(other.expr) && size_oblivious == other.size_oblivious;
  }
};

/// No two of the guard's source and `others` are the same object.
struct NoAliasing {
  Sources others;
  bool operator==(const NoAliasing&) const = default;
};

/// Among these tensors, each of `overlapping` may share memory with another, and each of
/// `disjoint` certainly does not.
struct StorageOverlap {
  Sources overlapping;
  Sources disjoint;
  bool operator==(const StorageOverlap&) const = default;
};

/// The escape hatch: a check that the host defines, on the guard's source and `others`.
struct HostCheck {
  std::string name;
  Constant argument = {};
  Sources others = {};
  bool operator==(const HostCheck&) const = default;
};

/// The guard's source and `other` are the same object.
struct DuplicateInputs {
  Source other;
  bool operator==(const DuplicateInputs&) const = default;
};

/// The position in this list is the rank by which guards on one source sort.
using Predicate =
    std::variant<TypeIs, IdIs, IsNone, IsAlive, LengthIs, Equals, StateIs, HasAttr, HasKey, KeysAre,
                 TensorMatch, ShapeGuard, NoAliasing, StorageOverlap, HostCheck, DuplicateInputs>;

template <class T, class... Types>
concept AnyOf = (std::same_as<T, Types> || ...);

/// A predicate that reads only the source of its guard. Visitors take this where they would take
/// `auto`, so that they do not compile until they handle a new relation.
template <class T>
concept Unary = AnyOf<T, TypeIs, IdIs, IsNone, IsAlive, LengthIs, Equals, StateIs, HasAttr, HasKey,
                      KeysAre, TensorMatch>;

/// "[2, None]"
std::string dims_text(const TensorMatch::Dims& dims);
/// PyTorch's name for the check where it has one, such as "TYPE_MATCH".
std::string_view check_name(const Predicate& predicate);
/// As an assertion about `subject`, such as "len(L['x']) == 3".
std::string describe(const Predicate& predicate, const Source& subject);
/// The sources that the predicate itself names.
Sources sources_of(const Predicate& predicate);
std::size_t hash_value(const Predicate& predicate);

/// Builds a visitor for std::visit from lambdas.
template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

} // namespace guardjit
