#pragma once

#include <guardjit/context/tracing_context.h>
#include <guardjit/trace/var.h>

namespace guardjit::trace {

/// Where the traced program was when something happened.
struct Traceback {
  /// What the line of the last frame is.
  enum class Line : std::uint8_t {
    Exact,
    Earlier, ///< That of the last operation, since C++ gives none for a conversion or a throw.
    Wrapper, ///< The one that wrapped the function, which has had no operation yet.
  };

  Stack stack;
  Line line = Line::Exact;

  /// A newline and an indented line for each frame, to follow a message.
  std::string lines() const;
};

/// Why a function runs eagerly.
struct GraphBreak : Traceback {
  std::string reason;

  std::string text() const { return reason + lines(); }
};

/// The trace in progress on this thread.
class Tracer : public Ambient<Tracer> {
public:
  static constexpr const char* kName = "Tracer";

  struct Checkpoint {
    GuardsContext::Snapshot guards;
    std::size_t steps;
    std::size_t visits;
    /// Tells the steps before it from any that have taken their place.
    std::uint64_t ticket;
    std::optional<GraphBreak> graph_break;
  };

  virtual TracingContext& context() = 0;
  /// A number that is not zero, and that no other trace has.
  virtual std::uint64_t serial() const = 0;
  /// Empty for a value that does not come from outside the trace. It installs no guard.
  virtual Source source_of(const Var& value) = 0;
  /// Whether the value is known only when the function runs. It guards an input number that is not.
  virtual bool is_symbolic(const Var& value) = 0;
  /// The graph so far, with its dead code.
  virtual std::string graph_text() = 0;

  /// Takes constant time.
  virtual Checkpoint checkpoint() = 0;
  /// Forgets the guards, nodes, writes and any graph break since. Values made since must not be
  /// used again. The guards go too, so what follows must be right whatever the attempt found.
  virtual void restore(const Checkpoint& checkpoint) = 0;
  /// Runs `body`, and if that breaks the graph, restores the state before it and says why.
  std::optional<GraphBreak> attempt(const std::function<void()>& body);

protected:
  Tracer() = default;
  ~Tracer() = default;
};

/// Runs `callback(Tracer&)` while tracing, and never otherwise.
template <std::invocable<Tracer&> Callback>
void comptime(Callback&& callback) {
  if (Tracer* tracer = Tracer::try_get())
    std::forward<Callback>(callback)(*tracer);
}

/// Ends the trace, if there is one: calls that get here run eagerly. It unwinds with an exception
/// that is no std::exception.
void graph_break(std::string reason, Where where = Where::current());

/// For libraries: until the end of the scope, what is done to Vars is blamed on the caller's line.
/// Given `Where()`, because that line is not known, it is blamed on the last one that was.
class [[nodiscard]] Site {
public:
  explicit Site(Where where) {
    if (Tracer::try_get()) [[unlikely]]
      enter(where);
  }

private:
  void enter(Where where);

  std::optional<Patch<bool>> fixed_;
};

} // namespace guardjit::trace
