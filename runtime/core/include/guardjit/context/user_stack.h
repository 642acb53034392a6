#pragma once

#include <guardjit/context/scoped.h>
#include <guardjit/stack.h>

#include <optional>

namespace guardjit {

/// Where the traced program is: the calls being inlined, and a location in the innermost.
class UserStack {
public:
  /// Enters a call until the end of the scope. The callee has no location yet.
  class [[nodiscard]] Call {
  public:
    Call(UserStack& stack, std::optional<StackFrame> call_site)
        : stack_(stack), depth_(stack.frames_.size()), location_(stack.location_, std::nullopt) {
      if (call_site)
        stack.frames_.push_back(std::move(*call_site));
    }
    ~Call() { stack_.frames_.resize(depth_); }

  private:
    UserStack& stack_;
    std::size_t depth_;
    Patch<std::optional<StackFrame>> location_;
  };

  Call enter(std::optional<StackFrame> call_site = {}) { return {*this, std::move(call_site)}; }
  /// Hides everything until the end of the scope, for work that no line of the program caused.
  Patch<UserStack> hide() { return {*this, {}}; }
  void set_location(StackFrame location) { location_ = std::move(location); }

  Stack extract() const {
    Stack stack = frames_;
    if (location_)
      stack.push_back(*location_);
    return stack;
  }

private:
  Stack frames_;
  std::optional<StackFrame> location_;
};

} // namespace guardjit
