#pragma once

#include <guardjit/result.h>

#include <type_traits>
#include <utility>

namespace guardjit {

/// Gives a variable another value until the end of the scope.
template <class T>
class [[nodiscard]] Patch {
public:
  Patch(T& variable, std::type_identity_t<T> value)
      : variable_(variable), saved_(std::exchange(variable, std::move(value))) {}
  Patch(const Patch&) = delete;
  Patch& operator=(const Patch&) = delete;
  ~Patch() { variable_ = std::move(saved_); }

private:
  T& variable_;
  T saved_;
};

/// A context derives from this so that code deep in a compile can find it without being handed it.
template <class Context>
class Ambient {
public:
  /// Makes a context this thread's until the end of the scope. Null hides the outer one.
  class Scope : Patch<Context*> {
  public:
    explicit Scope(Context* context) : Patch<Context*>(current_, context) {}
  };

  static Context* try_get() { return current_; }
  /// Throws Error if there is none.
  static Context& get() {
    if (!current_)
      throw Error(std::string("this thread has no ") + Context::kName);
    return *current_;
  }

  // A context cannot be copied or moved, since scopes hold its address.
  Ambient(const Ambient&) = delete;
  Ambient& operator=(const Ambient&) = delete;

private:
  friend Context;
  Ambient() = default;

  static inline thread_local Context* current_ = nullptr;
};

} // namespace guardjit
