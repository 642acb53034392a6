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

  template <class T, class To>
  static constexpr bool kConverts = std::constructible_from<To, const T&> && trace::NotNull<T>;

  /// The first argument of a call with a Var, which brings the line of the call along.
  template <bool RestHasVar>
  struct First {
    First(const std::same_as<Var> auto& var, Where where = Where::current())
        : var(var.borrow()), where(where) {}
    template <class T>
      requires(RestHasVar && !kHasVar<T>)
    First(const T& value, Where where = Where::current()) : var(var_of(value)), where(where) {}

    Var var;
    Where where;
  };

public:
  explicit Function(trace::Body body, trace::Options options = {});

  template <class... Args>
    requires(!kHasVar<Args...>)
  Value operator()(const Args&... arguments) const {
    return with_roots([&](auto roots) { return dispatch(roots); }, value_of(arguments)...)
        .template to<Value>();
  }
  // Without type_identity, Clang tries to deduce from the first argument, and fails.
  template <class... Rest>
  Var operator()(const std::type_identity_t<First<kHasVar<Rest...>>>& first,
                 const Rest&... rest) const {
    return invoke(std::array{first.var.borrow(), var_of(rest)...}, first.where);
  }

  /// The same call with no tracing, in the functions that it calls too.
  template <class... Args>
  std::conditional_t<kHasVar<Args...>, Var, Value> eager(const Args&... arguments) const {
    Var result = invoke_eagerly(std::array<Var, sizeof...(Args)>{var_of(arguments)...});
    if constexpr (kHasVar<Args...>)
      return result;
    else
      return std::move(result).to<Value>();
  }

  /// Why each entry does or does not fit. It neither compiles nor runs anything.
  template <class... Args>
  std::vector<EntryVerdict> explain(const Args&... arguments) const {
    return with_roots([&](auto roots) { return trace::Function::explain(roots); },
                      value_of(arguments)...);
  }
  /// Whether the call would hit, or else every cause of its miss.
  template <class... Args>
  report::Explanation explain_call(const Args&... arguments) const {
    return with_roots([&](auto roots) { return trace::Function::explain_call(roots); },
                      value_of(arguments)...);
  }

private:
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): the argument outlives the call.
  static const Value& value_of(const Value& argument) { return argument; }
  template <class T>
  static Value value_of(const T& argument) {
    if constexpr (std::same_as<T, Var>) {
      return argument.template to<Value>();
    } else if constexpr (kConverts<T, Value>) {
      return Value(argument);
    } else {
      static_assert(trace::kRefused<T>, "guardjit: an argument of a jitted function must be a "
                                        "Value, a Var, a number, a std::string or a C string");
      return {};
    }
  }
  template <class T>
  static Var var_of(const T& argument) {
    if constexpr (kConverts<T, Var>)
      return Var(argument);
    else
      return value_of(argument);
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
