#pragma once

#include <guardjit/context/abstract_mode.h>
#include <guardjit/context/global_context.h>
#include <guardjit/context/guards_context.h>
#include <guardjit/context/module_context.h>
#include <guardjit/context/subgraph_cache.h>
#include <guardjit/context/user_stack.h>

#include <any>
#include <exception>

namespace guardjit {

/// A tracer's store of symbolic sizes.
class ShapeEnvironment {
public:
  virtual ~ShapeEnvironment() = default;
  /// Drops what only tracing needed, as the environment may live on with the compiled code.
  virtual void clean_up() noexcept = 0;
};

/// What the tracer tells the backend. Override a field for a while with a Patch.
struct BackendMetadata {
  std::vector<std::string> graph_names;
  /// The parameters that were lifted to graph inputs, in order.
  Constant::List parameters;
  /// Holds anything else that the tracer and the backend agree on.
  std::any extra;
};

/// The state of one attempt at tracing.
class TracingContext : public Ambient<TracingContext> {
public:
  static constexpr const char* kName = "TracingContext";

  /// Also cleans up the context's shape environment on the way out.
  class Scope : Ambient::Scope {
  public:
    explicit Scope(TracingContext* context) : Ambient::Scope(context), context_(context) {}
    ~Scope();

  private:
    TracingContext* context_;
  };

  /// One item per graph output; an empty one for an output that is no tensor.
  using OutputStrides = std::vector<std::optional<boost::container::small_vector<std::int64_t, 5>>>;

  /// Asks the backend, until the end of the scope, for the strides that it gives the outputs.
  class StridesReport {
  public:
    StridesReport();
    /// Null if this was made outside tracing.
    OutputStrides* get() { return lent_ ? &strides_ : nullptr; }

  private:
    OutputStrides strides_;
    std::optional<Patch<OutputStrides*>> lent_;
  };

  TracingContext() = default;

  /// Returns whether the guard went in: it is new, and installs are not being skipped. One with no
  /// user stack gets the current one.
  bool add_guard(Guard guard, std::source_location caller = std::source_location::current());
  /// Throws TraceError if the two make no guard.
  bool add_guard(Source source, Predicate predicate,
                 std::source_location caller = std::source_location::current());

  /// The user stack of this thread's context; empty outside tracing.
  static Stack extract_stack();
  /// A backend reports strides here. It is null unless a StridesReport asks for them.
  OutputStrides* output_strides() { return output_strides_; }
  /// Returns the caches of a higher-order operator. Only "invoke_subgraph" has any.
  SubgraphCache* subgraph_cache(std::string_view op) {
    return op == "invoke_subgraph" ? &subgraphs : nullptr;
  }
  /// Forgets the global settings and the inlining cache, which hold on to the host's objects.
  void clear();

  GuardsContext guards_context;
  ModuleContext module_context;
  GlobalContext global_context;
  UserStack user_stack;
  BackendMetadata backend;
  std::shared_ptr<ShapeEnvironment> shape_environment;
  std::shared_ptr<const AbstractMode> abstract_mode;
  SubgraphCache subgraphs;
  /// How many values the trace left symbolic. If empty, the code cache counts them in the guards.
  std::optional<std::size_t> symbol_count;
  /// The size of what was compiled, for a code cache's budget. It is saved with the entry.
  std::size_t artifact_bytes = 0;
  /// The host's code objects, in the order that tracing entered them.
  Constant::List traced_code;
  /// What the tracer has worked out about a function or code object that it inlined.
  std::unordered_map<Constant, std::any> inlining_cache;

private:
  OutputStrides* output_strides_ = nullptr;
};

/// An error that knows where the traced program was. It takes the stack as it is made, because a
/// scope that is being unwound cannot reach the exception.
class TraceError : public Error {
public:
  explicit TraceError(const std::string& message, Stack stack = TracingContext::extract_stack())
      : Error(message), stack_(std::make_shared<const Stack>(std::move(stack))) {}

  const Stack& user_stack() const { return *stack_; }

private:
  /// The stack is shared, so that copying the exception cannot throw.
  std::shared_ptr<const Stack> stack_;
};

/// Runs code that knows nothing of tracing. Any std::exception that escapes it is nested in a
/// TraceError, unless it already is one.
template <class Body>
decltype(auto) with_user_stack(Body&& body) {
  try {
    return std::forward<Body>(body)();
  } catch (const TraceError&) {
    throw;
  } catch (const std::exception& error) {
    std::throw_with_nested(TraceError(error.what()));
  }
}

} // namespace guardjit
