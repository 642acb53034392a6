#pragma once

#include <guardjit/result.h>
#include <guardjit/trace/exception.h>
#include <guardjit/trace/model.h>

namespace guardjit::trace {

/// A position in the trace.
enum class StepId : std::uint32_t {};

/// What the tracer knows about a Var beyond its public members.
struct VarAccess {
  static Var tracked(StepId step, std::uint64_t ticket) {
    return {Var::Tag::Tracked, std::uint64_t(step), ticket};
  }
  static bool is_tracked(const Var& var) { return var.tag_ == Var::Tag::Tracked; }
  static StepId step(const Var& var) { return StepId(var.word(0)); }
  static std::uint64_t ticket(const Var& var) { return var.word(1); }

  /// Whether it means the same with and without a host or a trace.
  static bool is_plain(const Var& var) { return !var.model_ && !is_tracked(var); }
  /// Of a Var that is not tracked, whether or not a trace is in progress.
  static Kind kind(const Var& var);
  static Constant constant(const Var& var);

  static Var boxed(const Var& var, const Model& model) { return var.boxed(model); }
  /// Moves the value if the Var owns it, and otherwise copies it.
  static Var take(Var&& var) {
    var.own();
    return std::move(var);
  }
};

[[noreturn]] void raise(std::string type, std::string message);
/// For a tracked value that is used outside its trace.
Error outlived();

} // namespace guardjit::trace
