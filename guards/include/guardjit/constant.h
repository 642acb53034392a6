#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace guardjit {

/// Something that only its host understands: a class, a callback, a Python object.
class HostObject {
public:
  virtual ~HostObject() = default;
  /// Host objects of one C++ class are the same constant when this is the same.
  virtual const void* address() const { return this; }
  virtual std::string text() const = 0;
};

/// An immutable key or expected value. Equality is exact in type, and by bits for floats.
class Constant {
public:
  using None = std::monostate;
  using List = std::vector<Constant>;
  using Object = std::shared_ptr<const HostObject>;
  using Variant = std::variant<None, bool, std::int64_t, double, std::string, List, Object>;

  /// Lists that nest deeper throw Error.
  static constexpr std::uint32_t kMaxDepth = 512;

  Constant() = default;
  template <std::integral T>
  Constant(T value)
      : value_(std::conditional_t<std::same_as<T, bool>, bool, std::int64_t>(value)) {}
  Constant(double value) : value_(value) {}
  Constant(std::string value) : value_(std::move(value)) {}
  Constant(std::string_view value) : value_(std::string(value)) {}
  Constant(const char* value) : value_(std::string(value)) {}
  Constant(List items);
  template <std::derived_from<HostObject> T>
  Constant(std::shared_ptr<T> object) : value_(Object(std::move(object))) {}

  const Variant& variant() const { return value_; }
  bool is_none() const { return value_.index() == 0; }

  /// Null unless this holds a T: an alternative of Variant, or a class of host object.
  template <class T>
  const T* get_if() const {
    if constexpr (std::derived_from<T, HostObject>) {
      const auto* object = std::get_if<Object>(&value_);
      return object ? dynamic_cast<const T*>(object->get()) : nullptr;
    } else {
      return std::get_if<T>(&value_);
    }
  }

  /// As Python would write it: `None`, `True`, `-0.0`, `'a'`, `[1, 2]`.
  std::string text() const;
  std::size_t hash() const;
  bool operator==(const Constant& other) const;

private:
  Variant value_;
  std::uint32_t depth_ = 0;
};

} // namespace guardjit

template <>
struct std::hash<guardjit::Constant> {
  std::size_t operator()(const guardjit::Constant& constant) const { return constant.hash(); }
};
