// A trace follows its position in the user's code here, to report it when it cannot go on.

#include "recorder.h"

#include <fmt/format.h>

namespace guardjit::trace {

Recorder::UserCall::UserCall(Recorder& trace, const UserFunction& function)
    : free_location_(trace.is_location_fixed, false),
      call_(trace.context_.user_stack.enter(trace.position_.frame())),
      position_(trace.position_, {&function}), callee_(trace.callee_, {}) {}

StackFrame Recorder::Position::frame() const {
  if (where.line() != 0)
    return frame_at(where, function->name);
  return {function->body.where.file_name(), function->body.where.line(), function->name};
}

void Recorder::locate(Where where) {
  position_.is_current = where.line() != 0;
  if (!position_.is_current)
    return;
  const Where last = std::exchange(position_.where, where);
  if (where.line() != last.line() || where.file_name() != last.file_name())
    context_.user_stack.set_location(position_.frame());
}

Traceback Recorder::traceback() const {
  Stack stack = context_.user_stack.extract();
  if (position_.where.line() == 0) {
    stack.push_back(position_.frame());
    return {std::move(stack), Traceback::Line::Wrapper};
  }
  const bool is_exact = is_location_fixed && position_.is_current;
  return {std::move(stack), is_exact ? Traceback::Line::Exact : Traceback::Line::Earlier};
}

std::string Recorder::describe(StepId id) const {
  const Step* step = &(*this)[id];
  std::string kind = with_article(step->kind);
  if (step->source)
    return fmt::format("{} ({})", kind, step->source.name());
  // The result of arithmetic is unknown only because that of some call is.
  while (step->get_if<Arithmetic>() && step->value.is_null()) {
    const Step& first = (*this)[step->operands.front()];
    step = first.value.is_null() ? &first : &(*this)[step->operands.back()];
  }
  if (step->stack.empty())
    return kind;
  const StackFrame& origin = step->stack.back();
  const bool is_near = origin.file == position_.frame().file;
  return fmt::format("{} (from {}{})", kind, is_near ? "line " : origin.file + ":", origin.line);
}

void Recorder::mark_broken(std::string reason) {
  if (!outer_reason.empty())
    reason = outer_reason;
  if (!graph_break_)
    graph_break_ = {traceback(), std::move(reason)};
}

void Recorder::fail(std::string reason) {
  mark_broken(std::move(reason));
  throw Unwind();
}

} // namespace guardjit::trace
