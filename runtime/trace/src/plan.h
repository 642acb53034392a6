#pragma once

#include "recorder.h"
#include "script.h"

namespace guardjit::trace {

/// What a hit does: gather the graph's inputs, call the kernel, replay the journal, and rebuild the
/// result.
struct Plan {
  Var run(const Model& model, const ir::Word* roots) const {
    return script.run(
        [&](std::size_t i) { return Var::borrow(model, ir::from_word<const void*>(roots[i])); },
        [&](Var* frame) {
          return result < 0 ? script.read(frame, result)
                            : VarAccess::take(std::move(frame[result]));
        });
  }

  Script script;
  Script::Slot result;
};

/// Which steps a hit must run. It follows no operand of a node: the graph has its own pass.
class Liveness {
public:
  /// Starts from the result and from whatever has an effect.
  Liveness(const Recorder& trace, StepId result);

  void mark(StepId id);
  bool contains(StepId id) const {
    return std::size_t(id) < live_.size() && live_[std::size_t(id)];
  }

private:
  const Recorder& trace_;
  std::vector<bool> live_;
};

/// Marks the trace as broken if a hit could not rebuild something that outlives the call.
void require_rebuildable(Recorder& trace, StepId result, const Liveness& live);

/// Hands the graph to the backend, and plans the rest. Gives the graph's text too.
Plan make_plan(Recorder& trace, StepId result, Liveness live, std::string& graph_text);

} // namespace guardjit::trace
