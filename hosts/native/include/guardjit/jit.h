#pragma once

#include <guardjit/native/host.h>
#include <guardjit/native/ops.h>
#include <guardjit/native/tensor.h>
#include <guardjit/trace/exception.h>
#include <guardjit/trace/format.h>
#include <guardjit/trace/function.h>
#include <guardjit/trace/gradients.h>

namespace guardjit {
namespace native {

/// What jit() returns. Copies share the cache, and any thread may call.
///
/// A call takes Values, Vars, numbers and strings. It gives a Var if any argument is one, as in a
/// traced function, and otherwise a Value.
class Function : public trace::Function {
  template <class... Args>
  static constexpr bool kHasVar = (std::same_as<Args, Var> || ...);

  struct FirstVar : Located {
    FirstVar(const std::same_as<Var> auto& var, Where where = Where::current())
        : Located(var, where) {}
  };

public:
  explicit Function(trace::Body body, trace::Options options = {});

  template <class... Args>
    requires(!kHasVar<Args...>)
  Value operator()(const Args&... arguments) const {
    return with_roots([&](auto roots) { return dispatch(roots); }, value_of(arguments)...)
        .template to<Value>();
  }
  template <class... Rest>
  Var operator()(const FirstVar& first, const Rest&... rest) const {
    return invoke(std::array{first.var.borrow(), Var(rest)...}, first.where);
  }
  template <class First, class... Rest>
    requires(!kHasVar<First> && kHasVar<Rest...>)
  Var operator()(const First& first, const Rest&... rest) const {
    return (*this)(FirstVar(Var(first), Where()), rest...);
  }

  /// The same call with no tracing, in the functions that it calls too.
  template <class... Args>
  auto eager(const Args&... arguments) const {
    Var result = invoke_eagerly(std::array<Var, sizeof...(Args)>{Var(arguments)...});
    if constexpr (kHasVar<Args...>)
      return result;
    else
      return std::move(result).to<Value>();
  }

  /// Why each entry does or does not fit. It neither compiles nor runs anything.
  template <class... Args>
  auto explain(const Args&... arguments) const {
    return with_roots([&](auto roots) { return trace::Function::explain(roots); },
                      value_of(arguments)...);
  }
  /// Whether the call would hit, or else every cause of its miss.
  template <class... Args>
  auto explain_call(const Args&... arguments) const {
    return with_roots([&](auto roots) { return trace::Function::explain_call(roots); },
                      value_of(arguments)...);
  }

private:
  template <class T>
  static decltype(auto) value_of(const T& argument) {
    if constexpr (std::same_as<T, Value>)
      return (argument);
    else if constexpr (std::same_as<T, Var>)
      return argument.template to<Value>();
    else
      return Value(argument);
  }
  template <class Use, class... Values>
  static auto with_roots(Use use, const Values&... values) {
    const auto roots = roots_of(values...);
    return use(std::span<const ir::Word>(roots));
  }
};

} // namespace native

/// Wraps a function of trace::Vars, such as a generic lambda. A call runs the cached code whose
/// guards pass, and traces the function if there is none.
inline native::Function jit(trace::Body function, trace::Options options = {}) {
  return native::Function(std::move(function), std::move(options));
}

} // namespace guardjit
