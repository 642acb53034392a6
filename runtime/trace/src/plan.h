#pragma once

#include "recorder.h"
#include "script.h"

#include <boost/container/static_vector.hpp>

namespace guardjit::trace {

/// What a hit does: gather the graph's inputs, call the kernel, replay the journal, and rebuild the
/// result.
class Plan {
public:
  /// The usual case, which needs no registers: a kernel on some of the arguments, whose one output,
  /// if it has any, is the result.
  struct Direct {
    Kernel kernel;
    boost::container::static_vector<std::uint8_t, Body::kMaxArity> arguments;
    std::size_t outputs;
  };

  /// What is still replayed if the kernel throws: all that eager code does before the failing node.
  struct Salvage {
    /// The kernel's position in the script.
    std::size_t kernel = 0;
    /// Where the interpreter counts the nodes that it finished. Other kernels leave none there.
    Script::Slot progress = 0;
    /// For each node, where the script has caught up with it. Empty if there is no kernel.
    std::vector<std::size_t> ends = {};
  };

  explicit Plan(Direct direct) : direct_(std::move(direct)) {}
  Plan(Script script, Script::Slot result, Salvage salvage)
      : script_(std::move(script)), result_(result), salvage_(std::move(salvage)) {}

  Var run(const Model& model, const ir::Word* roots) const {
    return direct_.kernel ? run_direct(model, roots) : run_script(model, roots);
  }

private:
  [[gnu::always_inline]] Var run_direct(const Model& model, const ir::Word* roots) const {
    // Borrowed values need no destructor.
    alignas(Var) std::byte storage[Body::kMaxArity * sizeof(Var)];
    Var* inputs = reinterpret_cast<Var*>(storage);
    std::size_t count = 0;
    for (const std::uint8_t position : direct_.arguments)
      new (inputs + count++) Var(Var::borrow(model, ir::from_word<const void*>(roots[position])));
    Var result;
    direct_.kernel({inputs, count}, {&result, direct_.outputs});
    return result;
  }
  Var run_script(const Model& model, const ir::Word* roots) const;

  Direct direct_ = {};
  Script script_{0};
  Script::Slot result_ = 0;
  Salvage salvage_;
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
