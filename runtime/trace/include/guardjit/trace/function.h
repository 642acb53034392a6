#pragma once

#include <guardjit/dispatch/dispatcher.h>
#include <guardjit/trace/backend.h>
#include <guardjit/trace/tracer.h>

namespace guardjit::trace {

/// Which sizes and numbers a trace leaves symbolic.
enum class Dynamism : std::uint8_t {
  Automatic, ///< Those that differ from what an earlier trace specialised on.
  Never,
  Always,
};

struct Options {
  std::string name = "<anonymous>";
  /// The names of the parameters, for explanations. They default to arg0, arg1 and so on. A body
  /// that takes Args has as many parameters as there are names.
  std::vector<std::string> arguments = {};
  Backend backend = interpret;
  /// Past this many entries, calls that fit none run eagerly.
  std::size_t recompile_limit = 8;
  Dynamism dynamism = Dynamism::Automatic;
  /// Throws TraceError at a graph break, instead of running eagerly.
  bool full_graph = false;
  /// The objects that the body captures, by the names that Source::global gives them. Using any
  /// other object from outside breaks the graph.
  std::map<std::string, Var> globals = {};
  /// What traces call in place of the operator with a given name.
  std::map<std::string, Var> substitutes = {};
};

/// One trace of a function.
struct Compile {
  CompileId id;
  /// The first failure of each entry that there was.
  std::vector<EntryVerdict> misses = {};
  /// Every cause of the miss, against the nearest of them.
  report::Explanation why = {};
  /// The sizes and numbers that it left symbolic.
  std::vector<Source> dynamic = {};
  std::vector<Guard> guards = {};
  /// As the backend was given it.
  std::string graph = {};
  /// Calls of nested functions that were traced, and those that reused an earlier one.
  std::size_t regions_traced = 0;
  std::size_t regions_reused = 0;
  /// If there is one, the entry runs the function eagerly.
  std::optional<GraphBreak> graph_break = {};

  /// A few lines: why it happened, and what came of it.
  std::string text() const;
};

/// A C++ function of Vars, traced and cached. Copies share the cache. Any thread may call.
class Function {
public:
  /// Makes the Host that checks guards, given options that name every argument. They live as long
  /// as the host does. Its roots are the addresses of the arguments, as values of the model.
  using MakeHost = std::function<std::shared_ptr<const Host>(const Options&)>;

  Function(Body body, const Model& model, const MakeHost& make_host, Options options = {});

  /// Inside another trace, it is a region: calls that are alike are traced once.
  Var invoke(Args arguments, Where where = Where::current()) const;
  /// The same for the addresses of host values. A hit takes no lock and allocates nothing itself.
  Var dispatch(std::span<const ir::Word> roots) const;
  /// Runs the body with no tracing, and so the functions that it calls.
  Var invoke_eagerly(Args arguments) const;

  /// Frees the entries, and forgets compiles() and what became dynamic, for every copy. No call of
  /// any copy may be in progress, since hits do not pay for announcing themselves.
  void clear();

  /// Oldest first.
  std::vector<Compile> compiles() const;
  // As those of CodeCache.
  std::vector<EntryVerdict> explain(std::span<const ir::Word> roots) const;
  report::Explanation explain_call(std::span<const ir::Word> roots) const;
  CacheStats stats() const;
  const Options& options() const;

private:
  struct State;
  std::shared_ptr<State> state_;
};

} // namespace guardjit::trace
