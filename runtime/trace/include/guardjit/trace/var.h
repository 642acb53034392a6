#pragma once

#include <guardjit/shape_expr.h>

#include <array>
#include <bit>
#include <cstring>
#include <new>
#include <source_location>

namespace guardjit::trace {

class Model;
class Var;
struct Located;

using Args = std::span<const Var>;
/// The user's line, which guards, nodes and graph breaks record.
using Where = std::source_location;

enum class Kind : std::uint8_t {
  Null, ///< No value: what a search finds where there is nothing.
  None,
  Bool,
  Int,
  Float,
  Str,
  Static, ///< An immutable HostObject: a type, a function, a pattern.
  // These have an identity.
  List,
  Dict,
  Object,
  Tensor,
  Weak,
  Opaque, ///< Only its type is known, and only its methods look inside: a random generator.
};

std::string_view to_string(Kind kind);
inline bool is_number(Kind kind) { return kind >= Kind::Bool && kind <= Kind::Float; }
inline bool has_identity(Kind kind) { return kind >= Kind::List; }

/// A host's handle to its values, declared by `const Model& model_of(const T*)` beside T. It takes
/// at most two words, and survives being moved with memcpy, as smart pointers do.
template <class T>
concept HostValue = requires(const T* value) {
  { model_of(value) } -> std::same_as<const Model&>;
};

/// A value in a function that may be traced: a constant, a host's value, or a stand-in for either.
///
/// Outside a trace, members act at once. In one, a read installs the guards that make its answer
/// hold, and a write or a computation is recorded. Misuse throws Exception either way.
class Var {
public:
  Var() = default;
  template <std::integral T>
  Var(T value) : Var(std::same_as<T, bool> ? Tag::Bool : Tag::Int, std::uint64_t(value)) {}
  template <std::floating_point T>
  Var(T value) : Var(Tag::Float, std::bit_cast<std::uint64_t>(double(value))) {}
  Var(std::string text) : Var(Constant(std::move(text))) {}
  Var(const char* text) : Var(Constant(text)) {}
  template <std::derived_from<HostObject> T>
  Var(std::shared_ptr<T> object) : Var(Constant(std::move(object))) {}
  /// Throws Error for a list.
  explicit Var(Constant constant);
  template <HostValue T>
  Var(const T& value) : Var(model_of(&value), &value) {
    static_assert(sizeof(T) <= sizeof(bytes_) && alignof(T) <= alignof(std::uint64_t));
  }
  static Var null() { return {Tag::Null, 0}; }

  Var(const Var& other) : Var(other.tag_, other.word(0), other.word(1), other.model_) { own(); }
  Var(Var&& other) noexcept : Var(other.tag_, other.word(0), other.word(1), other.model_) {
    owns_ = std::exchange(other.owns_, false);
  }
  /// Only to lvalues, since `list[0] = 1` would change nothing.
  Var& operator=(Var other) & noexcept {
    this->~Var();
    return *new (this) Var(std::move(other));
  }
  ~Var() {
    if (owns_)
      release();
  }

  Kind kind(Where where = Where::current()) const {
    return tag_ <= Tag::Float ? Kind(tag_) : find_kind(where);
  }
  /// The host's type for an object or an opaque value, and otherwise the name of the kind.
  Var type(Where where = Where::current()) const;
  bool is_null() const { return tag_ == Tag::Null; }
  bool is_none(Where where = Where::current()) const { return kind(where) == Kind::None; }
  /// The same object, or equal constants of one kind.
  bool is(const Located& other) const;

  // These specialise the trace on the value.
  Constant constant(Where where = Where::current()) const;
  std::int64_t as_int(Where where = Where::current()) const {
    return tag_ == Tag::Int || tag_ == Tag::Bool ? std::int64_t(word(0)) : find_int(where);
  }
  /// Of any number.
  double as_float(Where where = Where::current()) const {
    return tag_ == Tag::Float ? std::bit_cast<double>(word(0)) : find_float(where);
  }
  std::string as_string(Where where = Where::current()) const;
  /// Python's truth. It guards the outcome, not the value.
  explicit operator bool() const;

  /// The object's own attribute, or else a member of its type: a method is bound, a getter called.
  Var attr(const std::string& name, Where where = Where::current()) const;
  /// Null if there is none.
  Var find_attr(const std::string& name, Where where = Where::current()) const;
  bool has_attr(const std::string& name, Where where = Where::current()) const {
    return !find_attr(name, where).is_null();
  }
  /// The member that the object's type inherits from past `type`, as with Python's `super`.
  Var attr_after(const Located& type, const std::string& name) const;
  void set_attr(const std::string& name, const Located& value) const;
  void erase_attr(const std::string& name, Where where = Where::current()) const;

  /// A negative index counts from the end of a list.
  Var operator[](const Located& key) const;
  /// Null if there is none.
  Var find(const Located& key) const;
  bool contains(const Located& key) const { return !find(key).is_null(); }
  void set(const Located& key, const Var& value) const;
  void erase(const Located& key) const;
  void append(const Located& item) const;
  /// Of a list, a dict, or a string in bytes.
  std::int64_t size(Where where = Where::current()) const;
  std::vector<Var> keys(Where where = Where::current()) const;
  /// A list's items or a dict's values.
  std::vector<Var> items(Where where = Where::current()) const;

  /// What a weak reference refers to, or none once that is dead.
  Var referent(Where where = Where::current()) const;

  std::int64_t rank(Where where = Where::current()) const;
  /// A tensor's size, which may be symbolic. A negative dimension counts from the end.
  Var size(std::int64_t dim, Where where = Where::current()) const;

  Var operator()(Where where = Where::current()) const { return invoke({}, where); }
  template <class... Rest>
  Var operator()(const Located& first, const Rest&... rest) const;
  Var invoke(Args arguments, Where where = Where::current()) const;
  /// Calls a method.
  template <class... Rest>
  Var call(const Located& name, const Rest&... rest) const;

  /// The host's value in place, for kernels and operators. Throws Error for a number, and breaks
  /// the graph for a tracked value.
  template <HostValue T>
  const T& as() const {
    if (model_ != &model_of(static_cast<const T*>(nullptr))) [[unlikely]]
      not_a_host_value();
    return *static_cast<const T*>(address());
  }
  /// The host's form of any value.
  template <HostValue T>
  T to() const& {
    return Var(*this).to<T>();
  }
  template <HostValue T>
  T to() && {
    if constexpr (std::default_initializable<T>) {
      if (tag_ == Tag::None)
        return T();
    }
    const Model& model = model_of(static_cast<const T*>(nullptr));
    if (model_ != &model || !owns_)
      *this = boxed(model);
    union Moved {
      Moved() {}
      ~Moved() { value.~T(); }
      T value;
    } moved;
    std::memcpy(static_cast<void*>(&moved.value), bytes_, sizeof(T));
    owns_ = false;
    return std::move(moved.value);
  }

  // The rest is for hosts.

  /// Refers to a host value that is neither none nor a number, and must not outlive it. A copy of a
  /// borrowed Var owns its value.
  static Var borrow(const Model& model, const void* value) {
    return {Tag::Borrowed, std::bit_cast<std::uint64_t>(value), 0, &model};
  }
  Var borrow() const { return {tag_, word(0), word(1), model_}; }
  /// Null unless this holds a host value.
  const Model* model() const { return model_; }
  const void* address() const {
    return tag_ == Tag::Borrowed ? std::bit_cast<const void*>(word(0)) : bytes_;
  }

private:
  friend struct VarAccess;

  /// Up to Float, these are the Kinds.
  enum class Tag : std::uint8_t { Null, None, Bool, Int, Float, Tracked, Shared, Host, Borrowed };

  Var(Tag tag, std::uint64_t first, std::uint64_t second = 0, const Model* model = nullptr)
      : model_(model), tag_(tag) {
    std::memcpy(bytes_, &first, sizeof(first));
    std::memcpy(bytes_ + sizeof(first), &second, sizeof(second));
  }
  Var(const Model& model, const void* value);

  std::uint64_t word(std::size_t index) const {
    std::uint64_t result = 0;
    std::memcpy(&result, bytes_ + index * sizeof(result), sizeof(result));
    return result;
  }
  void own() {
    if (tag_ >= Tag::Shared && !owns_)
      acquire();
  }
  void acquire();
  void release() noexcept;
  /// Holds even a number as a host value, so it is good only for its address.
  Var boxed(const Model& model) const;

  Kind find_kind(Where where) const;
  std::int64_t find_int(Where where) const;
  double find_float(Where where) const;
  Var call_method(const Located& name, Args arguments) const;
  [[noreturn]] void not_a_host_value() const;

  alignas(std::uint64_t) std::byte bytes_[2 * sizeof(std::uint64_t)] = {};
  const Model* model_ = nullptr;
  Tag tag_ = Tag::None;
  bool owns_ = false;
};

/// An argument and the line that passes it, for functions that can have no default argument.
struct Located {
  Located(const Var& value, Where where = Where::current()) : var(value.borrow()), where(where) {}
  template <class T>
    requires std::convertible_to<const T&, Var>
  Located(const T& value, Where where = Where::current()) : var(value), where(where) {}

  const Var var;
  const Where where;
};

template <class... Rest>
Var Var::operator()(const Located& first, const Rest&... rest) const {
  return invoke(std::array<Var, 1 + sizeof...(Rest)>{first.var.borrow(), rest...}, first.where);
}

template <class... Rest>
Var Var::call(const Located& name, const Rest&... rest) const {
  return call_method(name, std::array<Var, 1 + sizeof...(Rest)>{borrow(), rest...});
}

/// On numbers, Python's arithmetic with integers that wrap. Otherwise it calls the method named
/// after `op`, such as "add", of the first operand whose type has one.
Var apply(ShapeOp op, const Located& a);
Var apply(ShapeOp op, const Located& a, const Located& b);
/// What users write to reach such a method: "operator+" for "add". Other names stay as they are.
std::string spelling(std::string_view method);

#define GUARDJIT_UNARY(function, name)                                                             \
  inline Var function(const Located& a) { return apply(ShapeOp::name, a); }
GUARDJIT_UNARY(operator-, Neg)
GUARDJIT_UNARY(abs, Abs)
GUARDJIT_UNARY(floor, Floor)
GUARDJIT_UNARY(sqrt, Sqrt)
#undef GUARDJIT_UNARY

#define GUARDJIT_BINARY(function, name)                                                            \
  inline Var function(const Located& a, const Located& b) { return apply(ShapeOp::name, a, b); }
GUARDJIT_BINARY(operator+, Add)
GUARDJIT_BINARY(operator-, Sub)
GUARDJIT_BINARY(operator*, Mul)
GUARDJIT_BINARY(operator/, Div)
GUARDJIT_BINARY(operator%, Mod)
GUARDJIT_BINARY(operator==, Eq)
GUARDJIT_BINARY(operator!=, Ne)
GUARDJIT_BINARY(operator<, Lt)
GUARDJIT_BINARY(operator<=, Le)
GUARDJIT_BINARY(operator>, Gt)
GUARDJIT_BINARY(operator>=, Ge)
GUARDJIT_BINARY(floor_div, FloorDiv)
GUARDJIT_BINARY(pow, Pow)
GUARDJIT_BINARY(minimum, Min)
GUARDJIT_BINARY(maximum, Max)
#undef GUARDJIT_BINARY

// These rebind the variable, and leave a tensor that it held as it was.
inline Var& operator+=(Var& a, const Located& b) { return a = Located(a, b.where) + b; }
inline Var& operator-=(Var& a, const Located& b) { return a = Located(a, b.where) - b; }
inline Var& operator*=(Var& a, const Located& b) { return a = Located(a, b.where) * b; }
inline Var& operator/=(Var& a, const Located& b) { return a = Located(a, b.where) / b; }

/// A new list or dict of this host, or a new object of `type` with no attribute set.
Var make(const Model& model, Kind kind, const Constant& type = {});
Var weak(const Located& referent);

} // namespace guardjit::trace
