#pragma once

#include "journal.h"
#include "messages.h"
#include "profile.h"

#include <deque>

namespace guardjit::trace {

/// Unwinds a trace that has broken. It is no std::exception, so that few handlers see it.
struct Unwind {};

/// The user's code that a trace goes into.
struct UserFunction {
  std::string name;
  Body body;
};

/// Turns what a function does to its Vars into steps and guards.
///
/// Whoever asks what a step is installs the guards that make the answer hold, so steps keep no
/// state that a checkpoint would have to undo.
class Recorder final : public Tracer {
  /// How far the innermost function has got.
  struct Position {
    const UserFunction* function;
    /// The last line that is known, if any is.
    Where where = {};
    /// Whether the last operation had a line.
    bool is_current = false;

    StackFrame frame() const;
  };

public:
  /// What regions watch, to tell whether their trace can stand for another call. It only grows.
  struct History {
    /// Every input that was loaded, even if not for the first time.
    std::vector<StepId> reached;
    /// Every input whose contents were read or written.
    std::vector<StepId> visited;
    /// Answers that rest on more than guards: on pending writes, identities or handlers.
    std::size_t entanglements = 0;
    /// The least ticket of any Var that was used.
    std::uint64_t oldest_ticket = 0;
    std::size_t regions_traced = 0;
    std::size_t regions_reused = 0;
  };

  /// Enters the user's code until the end of the scope.
  class [[nodiscard]] UserCall {
  public:
    UserCall(Recorder& trace, const UserFunction& function);

  private:
    Patch<bool> free_location_;
    UserStack::Call call_;
    Patch<Position> position_;
    Patch<Source> callee_;
  };

  Recorder(TracingContext& context, const UserFunction& function, const Model& model,
           const Options& options, Profile& profile, SubgraphCache::Input input);

  static Recorder* current() { return static_cast<Recorder*>(try_get()); }

  TracingContext& context() override { return context_; }
  std::uint64_t serial() const override { return first_ticket_; }
  Source source_of(const Var& value) override { return (*this)[id(value)].source; }
  bool is_symbolic(const Var& value) override;
  std::string graph_text() override;
  Checkpoint checkpoint() override;
  void restore(const Checkpoint& checkpoint) override;

  const Step& operator[](StepId id) const { return steps_[std::size_t(id)]; }
  std::size_t size() const { return steps_.size(); }
  /// Breaks the graph for an object from outside that is no declared global, nor handed out.
  StepId id(const Var& value);
  StepIds ids(Args values);
  Var var(StepId id);
  std::vector<Var> arguments();
  /// Above that of every step and every Var so far, in any trace.
  std::uint64_t next_ticket() { return ++ticket_; }
  bool issued(std::uint64_t ticket) const { return ticket > first_ticket_ && ticket <= ticket_; }

  // These make steps, and install no guard.
  StepId add(Step step);
  StepId literal(const Constant& value);
  StepId load(StepId owner, const Load& load);
  StepId compute(ShapeOp op, const StepIds& operands);
  StepId make(const Make& make, const StepIds& operands);

  // These guard their answers.
  Kind kind(StepId id);
  Constant type(StepId id);
  Constant constant(StepId id);
  bool same(StepId a, StepId b);
  const Shape& shape(StepId id);
  /// A literal in place of an input number that is not dynamic.
  StepId settle(StepId number);
  /// Specialises on an input that C++ code is about to hold as the host's own value.
  void hand_out(StepId input);
  Var arithmetic(ShapeOp op, Args operands);
  Var invoke(StepId callee, Args arguments);
  Var call(const Operator& op, Args arguments);

  void guard(Source source, Predicate predicate);
  /// Whatever is looked at next is guarded again.
  void forget_guarded() { ++epoch_; }

  void locate(Where where);
  Traceback traceback() const;
  /// Gives its kind, and its source or the line that made it: "a tensor (L['x'])".
  std::string describe(StepId id) const;
  /// The first break stands, even if the function swallows the exception.
  void mark_broken(std::string reason);
  [[noreturn]] void fail(std::string reason);
  const std::optional<GraphBreak>& graph_break() const { return graph_break_; }

  const Model& model() const { return model_; }
  const Options& options() const { return options_; }
  const SubgraphCache::Input& input() const { return input_; }
  /// In the order that they were met.
  const std::vector<Source>& dynamic() const { return dynamic_; }

  Journal journal{*this};
  History history;
  /// Whether a Site has fixed the location.
  bool is_location_fixed = false;
  /// While the tracer calls an operator that the user did not, this is the reason for any break.
  std::string outer_reason;
  /// What the caller of the traced function is handling.
  const std::exception_ptr outer_exception = std::current_exception();

private:
  struct ExprHash {
    std::size_t operator()(const ShapeExpr& expr) const { return expr.hash(); }
    bool operator()(const ShapeExpr& a, const ShapeExpr& b) const { return a.same_as(b); }
  };

  Step& at(StepId id) { return steps_[std::size_t(id)]; }
  StepId add_input(Action action, StepIds operands, Source source, const Var& example);
  bool is_dynamic(const Source& source, const Constant& value);
  void guard_identity(StepId input);
  void guard_shape(StepId tensor);
  void specialize(StepId number);
  StepId operand_for(const Operator& op, StepId id);
  Var fold(const Operator& op, const StepIds& operands);
  std::optional<Shape> infer(const Operator& op, const StepIds& operands);

  TracingContext& context_;
  const Model& model_;
  const Options& options_;
  Profile& profile_;
  const SubgraphCache::Input input_;

  std::deque<Step> steps_;
  std::unordered_map<Source, StepId> by_source_;
  std::unordered_map<ShapeExpr, StepId, ExprHash, ExprHash> by_expr_;
  /// The declared globals, and the objects that were handed out, by their identities.
  std::unordered_map<const void*, StepId> known_objects_;
  std::unordered_map<std::string, std::shared_ptr<const Operator>> by_name_;
  std::vector<Source> dynamic_;
  std::unordered_set<Source> is_listed_;

  const std::uint64_t first_ticket_;
  std::uint64_t ticket_ = first_ticket_;
  std::uint32_t epoch_ = 1;
  Position position_;
  /// Of the function being called, if it has one.
  Source callee_;
  std::optional<GraphBreak> graph_break_;
};

/// The trace that has to answer for this value, if one does.
inline Recorder* recorder_for(const Var& value) {
  if (VarAccess::is_plain(value))
    return nullptr;
  Recorder* trace = Recorder::current();
  if (!trace && VarAccess::is_tracked(value))
    throw outlived();
  return trace;
}

/// Runs the function in the trace.
Var inline_call(Recorder& trace, const UserFunction& function, Args arguments);
/// The same, or copies the steps of an earlier call of the same `identity` that was alike.
Var trace_region(Recorder& trace, const Constant& identity, const UserFunction& function,
                 Args arguments);
/// Adds the step that throws this exception again.
void record_throw(Recorder& trace, const Exception& exception);

} // namespace guardjit::trace
