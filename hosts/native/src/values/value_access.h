#pragma once

#include <guardjit/native/value.h>

#include <cstddef>

namespace guardjit::native {

/// Gives checks the parts of a Value that are not public.
struct ValueAccess {
  static constexpr std::int64_t kType = offsetof(Value, type_);
  static constexpr std::int64_t kPayload = offsetof(Value, payload_);

  /// Returns a weak reference's referent, or none, without changing any reference count.
  static const Value* peek_referent(const Value* weak) noexcept;
  /// These are Value::find and find_attr for checks. A trace in progress is not told of the read.
  static const Value* find(const Value* container, const Value* key) noexcept {
    return container->peek(*key);
  }
  static const Value* find_attr(const Value* object, const std::string* name) noexcept;
  /// The same as find(), for a key that is not boxed.
  static const Value* find_string(const Value* dict, const std::string* key) noexcept;
  template <class C>
  static C& cell(const Value& value, Kind kind) {
    return value.checked<C>(kind);
  }
  static std::shared_ptr<const Class> class_of(const Value& object) {
    return object.checked<detail::ObjectCell>(Kind::Object).type;
  }
};

} // namespace guardjit::native
