#include <guardjit/trace/direct.h>

#include "recorder.h"

#include <fmt/format.h>

namespace guardjit::trace::direct {
namespace {

/// The step of a container whose real contents are still those that the trace sees.
StepId unwritten(Recorder& trace, const Var& container) {
  const StepId id = trace.id(container);
  trace.kind(id);
  if (!trace.journal.visit(id).empty())
    refuse("misses a pending write by reading", container);
  return id;
}

} // namespace

void read(const Var& owner, const Constant& key) {
  const Site site({});
  Recorder& trace = *Recorder::current();
  if (const auto found = trace.journal.find(unwritten(trace, owner), key))
    trace.hand_out(*found);
}

void read_length(const Var& container) {
  const Site site({});
  Recorder& trace = *Recorder::current();
  trace.journal.length(unwritten(trace, container));
}

void read_keys(const Var& dict) {
  const Site site({});
  Recorder& trace = *Recorder::current();
  trace.journal.keys(unwritten(trace, dict));
}

void read_referent(const Var& weak) {
  const Site site({});
  Recorder& trace = *Recorder::current();
  trace.hand_out(trace.journal.referent(unwritten(trace, weak)));
}

void refuse(std::string_view verb, const Var& owner) {
  Recorder& trace = *Recorder::current();
  trace.fail(fmt::format("the function {} {} through the host's own handle; wrap that in a Var",
                         verb, trace.source_of(owner).name()));
}

} // namespace guardjit::trace::direct
