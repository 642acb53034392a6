#include <guardjit/trace/function.h>

#include "lasting_cache.h"
#include "plan.h"

#include <guardjit/context/compile_context.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace guardjit::trace {
namespace {

/// Set while Function::invoke_eagerly runs.
constinit thread_local bool all_eager = false;
/// Set while a call that has no plan runs eagerly.
constinit thread_local bool has_fallen_back = false;

/// What an entry holds. After a graph break, it runs the function eagerly.
using Outcome = std::variant<Plan, GraphBreak>;

/// Tells a function's regions from those of any other, even of a later one at the same address.
struct Identity final : HostObject {
  std::string text() const override { return "<traced function>"; }
};

/// A ticket of the trace in progress, if the body could have captured that trace's variables.
std::uint64_t closure_ticket(const Body& body) {
  Recorder* trace = Recorder::current();
  return trace && body.has_captures ? trace->next_ticket() : 0;
}

Options complete(Options options, const Body& body, const Model& model) {
  const auto refuse = [&](const std::string& why) { throw Error(options.name + ": " + why); };
  if (options.arguments.empty())
    for (std::size_t i = 0; i < body.arity.value_or(0); ++i)
      options.arguments.push_back(fmt::format("arg{}", i));
  if (body.arity && *body.arity != options.arguments.size())
    refuse(fmt::format("expected names for {} arguments, found {}", *body.arity,
                       options.arguments.size()));
  if (!options.backend)
    refuse("expected a backend, found none");
  for (const auto& [name, value] : options.globals)
    if (value.model() != &model || !has_identity(VarAccess::kind(value)))
      refuse("the global " + name + " must be an object with an identity, such as a dict");
  return options;
}

} // namespace

bool is_in_function() { return Tracer::try_get() || all_eager || has_fallen_back; }

struct Function::State {
  State(Body given_body, const Model& given_model, const MakeHost& make_host, Options given)
      : model(given_model), options(complete(std::move(given), given_body, given_model)),
        ticket(closure_ticket(given_body)), function{options.name, std::move(given_body)},
        host(make_host(options)), cache(host, {options.name, options.recompile_limit}),
        profile(options.dynamism) {}

  void require_arity(std::size_t count) const {
    if (count != options.arguments.size()) [[unlikely]]
      wrong_arity(count);
  }
  [[noreturn, gnu::noinline]] void wrong_arity(std::size_t count) const {
    throw Error(wrong_count(options.name, options.arguments.size(), count));
  }

  template <class Use>
  [[gnu::noinline]] Var with_arguments(std::span<const ir::Word> roots, const Use& use) const {
    std::vector<Var> arguments;
    arguments.reserve(roots.size());
    for (const ir::Word root : roots)
      arguments.push_back(VarAccess::take(model.borrow(ir::from_word<const void*>(root))));
    return use(arguments);
  }

  /// Runs the body eagerly after a graph break, or with none, past the recompile limit.
  [[gnu::noinline]] Var fall_back(std::span<const ir::Word> roots,
                                  const GraphBreak* graph_break) const {
    const Patch inside(has_fallen_back, true);
    try {
      return with_arguments(roots, function.body.run);
    } catch (const Error& error) {
      if (!graph_break)
        throw;
      rethrow_with_traceback(error, *graph_break);
    }
  }

  /// Runs the body on tracked values. Empty at a graph break.
  std::optional<StepId> record(Recorder& trace) const {
    const Tracer::Scope tracing(&trace);
    try {
      try {
        return trace.id(function.body.run(trace.arguments()));
      } catch (const Exception& exception) {
        record_throw(trace, exception);
        return trace.literal({});
      }
    } catch (const std::exception& error) {
      trace.mark_broken(std::string("the function threw: ") + error.what());
    } catch (const Unwind&) { // NOLINT(bugprone-empty-catch): the trace has the reason.
    } catch (...) {
      trace.mark_broken("the function threw something that is no std::exception");
    }
    return std::nullopt;
  }

  Outcome compile(TracingContext& context, std::span<const ir::Word> roots) {
    Compile made = {*CompileContext::current_compile_id(), cache.explain(roots),
                    cache.explain_call(roots, Where())};
    Recorder trace(context, function, model, options, profile, {*host, roots});
    const std::optional<StepId> result = record(trace);
    std::optional<Liveness> live;
    if (!trace.graph_break())
      require_rebuildable(trace, *result, live.emplace(trace, *result));
    if (options.full_graph && trace.graph_break())
      throw TraceError(options.name + ": graph break: " + trace.graph_break()->text(),
                       trace.graph_break()->stack);

    const auto no_line = context.user_stack.hide();
    trace.journal.guard_aliasing();
    if (trace.graph_break())
      // Any entry with a graph goes first.
      context.symbol_count = std::numeric_limits<std::size_t>::max();
    Outcome outcome = trace.graph_break() ? Outcome(*trace.graph_break())
                                          : make_plan(trace, *result, std::move(*live), made.graph);

    const GuardsSet& guards = context.guards_context.guards;
    profile.learn(guards);
    made.dynamic = trace.dynamic();
    made.guards.assign(guards.begin(), guards.end());
    made.regions_traced = trace.history.regions_traced;
    made.regions_reused = trace.history.regions_reused;
    made.graph_break = trace.graph_break();
    const std::lock_guard hold(mutex);
    compiles.push_back(std::move(made));
    return outcome;
  }

  const Model& model;
  const Options options;
  const std::uint64_t ticket;
  const UserFunction function;
  const Constant identity = std::make_shared<Identity>();
  const std::shared_ptr<const Host> host;
  LastingCache<Outcome> cache;
  /// The cache lets one thread compile at a time.
  Profile profile;

  std::mutex mutex;
  std::vector<Compile> compiles;
};

Function::Function(Body body, const Model& model, const MakeHost& make_host, Options options)
    : state_(std::make_shared<State>(std::move(body), model, make_host, std::move(options))) {}

Var Function::dispatch(std::span<const ir::Word> roots) const {
  State& state = *state_;
  state.require_arity(roots.size());
  if (Tracer::try_get() || all_eager) [[unlikely]]
    return state.with_arguments(roots, [this](Args x) { return invoke(x, Where()); });
  const Outcome* outcome = state.cache.lookup_or_compile(
      roots, [&state, roots](TracingContext& context) { return state.compile(context, roots); });
  if (const Plan* plan = std::get_if<Plan>(outcome)) [[likely]]
    return plan->run(state.model, roots.data());
  return state.fall_back(roots, std::get_if<GraphBreak>(outcome));
}

Var Function::invoke(Args arguments, Where where) const {
  if (Recorder* trace = Recorder::current()) {
    const Site site(where);
    state_->require_arity(arguments.size());
    // What it captured may have changed since its last call, unseen if the trace holds a constant.
    if (trace->issued(state_->ticket))
      return inline_call(*trace, state_->function, arguments);
    return trace_region(*trace, state_->identity, state_->function, arguments);
  }
  state_->require_arity(arguments.size());
  if (all_eager)
    return state_->function.body.run(arguments);
  boost::container::small_vector<Var, Body::kMaxArity> boxed;
  boost::container::small_vector<ir::Word, Body::kMaxArity> roots;
  for (const Var& argument : arguments)
    boxed.push_back(VarAccess::boxed(argument, state_->model));
  for (const Var& argument : boxed)
    roots.push_back(ir::to_word(argument.address()));
  return dispatch({roots.data(), roots.size()});
}

Var Function::invoke_eagerly(Args arguments) const {
  state_->require_arity(arguments.size());
  const Patch eager(all_eager, true);
  return state_->function.body.run(arguments);
}

void Function::clear() {
  state_->cache.clear();
  state_->profile = Profile(state_->options.dynamism);
  const std::lock_guard hold(state_->mutex);
  state_->compiles.clear();
}

std::vector<Compile> Function::compiles() const {
  const std::lock_guard hold(state_->mutex);
  return state_->compiles;
}

std::vector<EntryVerdict> Function::explain(std::span<const ir::Word> roots) const {
  state_->require_arity(roots.size());
  return state_->cache.explain(roots);
}

report::Explanation Function::explain_call(std::span<const ir::Word> roots) const {
  state_->require_arity(roots.size());
  return state_->cache.explain_call(roots, Where());
}

CacheStats Function::stats() const { return state_->cache.stats(); }
const Options& Function::options() const { return state_->options; }

std::string Compile::text() const {
  std::string text = fmt::format("[{}] {}", id.text(), misses.empty() ? "no entry yet" : "missed");
  for (const EntryVerdict& miss : misses)
    if (miss.failure)
      text += fmt::format("\n  {}: {}", miss.id.text(), miss.failure->message);
  std::vector<std::string> names;
  names.reserve(dynamic.size());
  for (const Source& source : dynamic)
    names.push_back(source.name());
  if (!names.empty())
    text += fmt::format("\n  dynamic: {}", fmt::join(names, ", "));
  if (graph_break)
    text += "\n  runs eagerly: " + graph_break->text();
  return text;
}

} // namespace guardjit::trace
