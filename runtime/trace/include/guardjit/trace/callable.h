#pragma once

#include <guardjit/trace/static.h>
#include <guardjit/trace/var.h>

#include <map>

namespace guardjit::trace {

using Run = std::function<Var(Args)>;

/// Fails a static_assert in the branch of a template that has no use for T. The other branches are
/// not compiled for T, so the assertion is the only error.
template <class T>
constexpr bool kRefused = false;

/// A null pointer would convert to a Var as a C string, and then be read.
template <class T>
concept NotNull = !std::is_null_pointer_v<std::remove_cvref_t<T>>;

/// A C++ function of Vars, whatever its signature.
struct Body {
  static constexpr std::size_t kMaxArity = 16;

  /// `function` takes Args, or up to kMaxArity parameters that accept a `const Var&`. It returns
  /// nothing, or something that converts to Var.
  template <class Function>
    requires(!std::same_as<Function, Body>)
  Body(Function function, Where where = Where::current())
      : has_captures(!std::is_empty_v<Function>), where(where) {
    constexpr std::size_t kCount = count_parameters<Function>();
    if constexpr (!std::is_copy_constructible_v<Function>) {
      static_assert(kRefused<Function>, "guardjit: a traced function must be copyable. Capture "
                                        "what is not by reference, or in a shared_ptr");
    } else if constexpr (kCount <= kMaxArity) {
      arity = kCount;
      run = spread(std::move(function), std::make_index_sequence<kCount>());
    } else if constexpr (std::is_invocable_v<Function&, const Args&>) {
      run = [f = std::move(function)](Args x) mutable { return call(f, x); };
    } else {
      static_assert(kRefused<Function>, "guardjit: a traced function must take each parameter as "
                                        "Var, const Var& or auto, and at most 16, or else take "
                                        "one trace::Args. Numbers and Values arrive as Vars too");
    }
  }

  /// Empty if it takes any number.
  std::optional<std::size_t> arity;
  Run run;
  bool has_captures;
  /// The line that wrapped it.
  Where where;

private:
  /// The count is above kMaxArity if no number of Vars will do.
  template <class Function, class... Vars>
  static constexpr std::size_t count_parameters() {
    if constexpr (sizeof...(Vars) > kMaxArity || std::is_invocable_v<Function&, Vars...>)
      return sizeof...(Vars);
    else
      return count_parameters<Function, const Var&, Vars...>();
  }

  template <class Function, std::size_t... I>
  static Run spread(Function function, std::index_sequence<I...>) {
    return [f = std::move(function)]([[maybe_unused]] Args x) mutable { return call(f, x[I]...); };
  }

  template <class Function, class... Given>
  static Var call(Function& function, const Given&... given) {
    using Result = std::invoke_result_t<Function&, const Given&...>;
    if constexpr (std::is_void_v<Result>) {
      return function(given...), Var();
    } else if constexpr (std::is_convertible_v<Result, Var> && NotNull<Result>) {
      return function(given...);
    } else {
      static_assert(kRefused<Result>,
                    "guardjit: a traced function must return a Var, a Value, a "
                    "number, a std::string, a C string or nothing. Put several in a list");
      return {};
    }
  }
};

/// A function that traces go into. As a member of a type, it is a method unless `binding` differs.
Var function(std::string name, Body body, Static::Binding binding = Static::Binding::Method);
inline Var getter(std::string name, Body body) {
  return function(std::move(name), std::move(body), Static::Binding::Getter);
}
/// A namespace of constants, read as attributes or items: a library, or a type's limits.
Var constants(std::string name, std::map<std::string, Var> members);

/// A tensor without its data.
struct TensorInfo {
  /// The host gives these two their meaning.
  std::int32_t dtype = 0;
  std::int32_t device = 0;
  /// Integers, which may be symbolic.
  std::vector<Var> sizes = {};
  /// A promise that the layout is row-major with no gaps. False promises nothing.
  bool contiguous = true;
};

TensorInfo info_of(const Located& tensor);

/// When a traced call of an operator runs.
enum class Stage : std::uint8_t {
  Fold,   ///< While tracing, on constants, to give a constant.
  Before, ///< Before the graph on every hit, on constants, numbers and opaque values.
  Graph,  ///< In the graph, on tensors, constants and numbers.
  After, ///< After the graph and in order with the writes, on the values of the moment of the call.
  Never, ///< It cannot be traced: a call breaks the graph.
};

/// A function that traces do not go into.
struct OperatorSpec {
  /// The target of its nodes, such as "mylib.softplus".
  std::string name;
  Stage stage = Stage::Graph;
  /// Does the work on real values, and returns a new one. If `check` and `infer` accept the
  /// arguments, it should not fail: on a hit, what it throws passes the function's handlers by.
  Run run = {};
  /// Throws Exception for arguments that it cannot take. It runs eagerly and in traces, not on
  /// hits.
  std::function<void(Args)> check = {};
  /// Of Stage::Graph: the tensor that `run` returns, or nothing if it returns none. It runs only in
  /// traces, and whatever it throws breaks the graph.
  std::function<std::optional<TensorInfo>(Args)> infer = {};
  /// Of Stage::Graph: the position of the tensor that it writes to.
  std::optional<std::size_t> writes = {};
  /// Of Stage::Graph: whether the result shares the memory of the first argument.
  bool is_view = false;
  /// Of Stage::Before and Stage::After: the kind of the result, and its type if it is opaque.
  Kind result = Kind::None;
  Constant result_type = {};
  /// Whether a call must run although nothing uses its result.
  bool has_effect = false;
  /// What messages call it, if users know it by something other than its name.
  std::string label = {};
};

class Operator final : public Static,
                       public OperatorSpec,
                       public std::enable_shared_from_this<Operator> {
public:
  /// Use make_operator().
  explicit Operator(OperatorSpec spec);

  Var call(Args arguments) const override;
  Binding binding() const override { return Binding::Method; }
  std::string text() const override { return name; }
};

/// Throws Error if the spec is incomplete. One of Stage::Graph joins the graph's registry.
Var make_operator(OperatorSpec spec);

} // namespace guardjit::trace
