#pragma once

#include <functional>
#include <utility>

namespace guardjit::graph {

/// Undoes a setting when it goes out of scope.
class [[nodiscard]] Scope {
public:
  explicit Scope(std::function<void()> undo) : undo_(std::move(undo)) {}
  Scope(Scope&& other) noexcept : undo_(std::exchange(other.undo_, nullptr)) {}
  ~Scope() {
    if (undo_)
      undo_();
  }

  /// Makes the setting permanent.
  void keep() { undo_ = nullptr; }

  /// Sets `variable` until the end of the scope.
  template <class T>
  static Scope set(T& variable, std::type_identity_t<T> value) {
    return Scope([&variable, saved = std::exchange(variable, std::move(value))]() mutable {
      variable = std::move(saved);
    });
  }

private:
  std::function<void()> undo_;
};

} // namespace guardjit::graph
