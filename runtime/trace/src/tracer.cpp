#include "recorder.h"

namespace guardjit::trace {

std::optional<GraphBreak> Tracer::attempt(const std::function<void()>& body) {
  const Checkpoint before = checkpoint();
  try {
    body();
  } catch (const Unwind&) { // NOLINT(bugprone-empty-catch): the trace has the reason.
  }
  std::optional<GraphBreak> found = static_cast<Recorder*>(this)->graph_break();
  if (found)
    restore(before);
  return found;
}

void graph_break(std::string reason, Where where) {
  const Site site(where);
  if (Recorder* trace = Recorder::current())
    trace->fail(std::move(reason));
}

void Site::enter(Where where) {
  if (Recorder* trace = Recorder::current(); !trace->is_location_fixed) {
    trace->locate(where);
    fixed_.emplace(trace->is_location_fixed, true);
  }
}

} // namespace guardjit::trace
