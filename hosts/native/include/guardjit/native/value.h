#pragma once

#include <guardjit/native/cells.h>
#include <guardjit/trace/tracer.h>

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

namespace guardjit::native {

/// Kinds from Str on live in a cell and have an identity; Str to Dict have a length.
enum class Kind : std::uint8_t {
  Unset, ///< An object's empty slot. No accessor returns one.
  None,
  Bool,
  Int,
  Float,
  Str,
  List,
  Dict,
  Tensor,
  Weak,
  Constant, ///< A HostObject, such as a Class or a function.
  Random,
  Object,
};

/// Its name in lower case, but "weakref" for Weak.
std::string_view to_string(Kind kind);
/// The built-in type of this name. Objects have a Class instead.
std::optional<Kind> parse_kind(std::string_view name);

/// A dynamic value in two words. As in Python, copies of a list, dict, object or tensor are the
/// same object. Cells are counted, so a cycle needs a weak reference. A member throws Error on a
/// kind that it does not apply to.
///
/// In a traced function, a member that reads a Value from outside guards what it finds. One that
/// writes to such a Value, or looks into its tensor, breaks the graph.
class Value {
public:
  Value() = default;
  template <std::integral T>
  Value(T value) : Value(std::same_as<T, bool> ? Kind::Bool : Kind::Int, std::uint64_t(value)) {}
  Value(double value) : Value(Kind::Float, std::bit_cast<std::uint64_t>(value)) {}
  Value(std::string text);
  Value(const char* text) : Value(std::string(text)) {}
  /// `owner` is kept for as long as the tensor, and its views, live.
  Value(const TensorView& view, std::shared_ptr<const void> owner = {});
  static Value list(std::vector<Value> items = {});
  /// Keys are none, bools, numbers or strings, exact in type: 1, 1.0 and true are three keys.
  static Value dict(const std::vector<std::pair<Value, Value>>& entries = {});
  static Value object(std::shared_ptr<const Class> type,
                      const std::vector<std::pair<std::string, Value>>& attributes = {});
  static Value weak(const Value& referent);
  /// A generator of random numbers.
  static Value random(std::uint64_t seed);
  static Value from_constant(const Constant& constant);

  Value(const Value& other) noexcept : type_(other.type_), payload_(other.payload_) {
    if (has_identity())
      cell<detail::Cell>().owners.fetch_add(1, std::memory_order_relaxed);
  }
  Value(Value&& other) noexcept { swap(other); }
  /// Only to lvalues, since `list[0] = 1` would change nothing.
  Value& operator=(Value other) & noexcept {
    swap(other);
    return *this;
  }
  ~Value() {
    if (has_identity())
      release();
  }

  Kind kind() const { return Kind(std::min(type_, std::uintptr_t(Kind::Object))); }
  /// Null unless this is an object.
  const Class* get_class() const {
    return kind() == Kind::Object ? reinterpret_cast<const Class*>(type_) : nullptr;
  }
  bool has_identity() const { return kind() >= Kind::Str; }
  /// Unique in this process, even among dead objects.
  std::uint64_t id() const { return checked<detail::Cell>(Kind::Str, Kind::Object).id; }
  /// For none, bools, numbers, strings, host objects, and lists of those.
  Constant to_constant() const;

  bool as_bool() const { return payload(Kind::Bool) != 0; }
  std::int64_t as_int() const { return std::int64_t(payload(Kind::Int)); }
  double as_float() const { return std::bit_cast<double>(payload(Kind::Float)); }
  const std::string& as_string() const { return checked<detail::StringCell>(Kind::Str).text; }
  const TensorView& as_tensor() const { return view(); }
  TensorView& as_tensor() { return view(); }
  /// What a weak reference refers to, or none once that is dead.
  Value referent() const;

  /// Of a list, a dict, or a string in bytes.
  std::size_t size() const {
    if (is_traced())
      trace_size();
    return checked<detail::SizedCell>(Kind::Str, Kind::Dict).size;
  }
  /// A list's items or a dict's values.
  std::span<const Value> items() const {
    if (is_traced())
      trace_items();
    return checked<detail::ListCell>(Kind::List, Kind::Dict).storage;
  }
  std::span<const Value> keys() const {
    if (is_traced())
      trace_keys();
    return checked<detail::DictCell>(Kind::Dict).key_storage;
  }
  /// An object's attribute by its Class::slot(). Null if unset.
  const Value* slot(std::size_t index) const {
    if (is_traced())
      trace_slot(index);
    return peek_slot(index);
  }

  /// Null if there is none, on any kind. A negative index counts from the end of a list.
  const Value* find(const Value& key) const {
    if (is_traced())
      trace_item(key);
    return peek(key);
  }
  const Value* find_attr(std::string_view name) const;
  Value operator[](const Value& key) const;
  Value attr(std::string_view name) const;

  void append(Value item);
  /// Replaces an item, or adds one at the end of a dict.
  void set(const Value& key, Value item);
  void erase(const Value& key);
  void set_attr(std::string_view name, Value value);
  void erase_attr(std::string_view name);

private:
  friend struct ValueAccess;

  Value(Kind kind, std::uint64_t payload) : type_(std::uintptr_t(kind)), payload_(payload) {}
  template <class C, class Allocator = std::allocator<C>>
  static Value make(Kind kind);
  void release() noexcept;
  void swap(Value& other) noexcept {
    std::swap(type_, other.type_);
    std::swap(payload_, other.payload_);
  }

  template <class C>
  C& cell() const {
    return static_cast<C&>(*reinterpret_cast<detail::Cell*>(payload_));
  }
  template <class C>
  C& checked(Kind first, Kind last = Kind::Unset) const {
    expect(first, std::max(first, last));
    return cell<C>();
  }
  std::uint64_t payload(Kind wanted) const {
    expect(wanted, wanted);
    return payload_;
  }
  void expect(Kind first, Kind last) const {
    if (type_ < std::uintptr_t(first) || (last != Kind::Object && type_ > std::uintptr_t(last)))
      wrong_kind(first, last);
  }
  [[noreturn]] void wrong_kind(Kind first, Kind last) const;

  /// Whether a trace is in progress that did not make this value, and so must be told of its use.
  bool is_traced() const {
    const trace::Tracer* tracer = trace::Tracer::try_get();
    if (!tracer) [[likely]]
      return false;
    return has_identity() && cell<detail::Cell>().trace != tracer->serial();
  }
  void trace_size() const;
  void trace_keys() const;
  void trace_items() const;
  void trace_item(const Value& key) const;
  void trace_slot(std::size_t index) const;
  void trace_referent() const;
  void trace_tensor() const;
  void trace_write() const;

  // These tell no trace.
  const Value* peek(const Value& key) const noexcept;
  const Value* peek_slot(std::size_t index) const {
    const Value& value = checked<detail::ObjectCell>(Kind::Object).items[index];
    return value.kind() == Kind::Unset ? nullptr : &value;
  }

  TensorView& view() const {
    if (is_traced())
      trace_tensor();
    return checked<detail::TensorCell>(Kind::Tensor).view;
  }
  std::uint32_t& bucket(const Value& key) const noexcept;
  void index_keys();
  std::size_t position(const Value& key) const;
  Value& slot_named(std::string_view name);

  /// A Kind, or the address of an object's Class, so that any exact type is one comparison.
  std::uintptr_t type_ = std::uintptr_t(Kind::None);
  /// A scalar's bits, or the address of a cell.
  std::uint64_t payload_ = 0;
};

} // namespace guardjit::native
