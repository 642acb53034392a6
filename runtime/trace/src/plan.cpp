#include "plan.h"

#include "traced_graph.h"

#include <algorithm>

namespace guardjit::trace {
namespace {

/// Whether the world outside the call can tell that the step ran.
bool is_effect(const Recorder& trace, const Step& step) {
  const auto* call = step.get_if<Call>();
  return call ? call->op->has_effect : step.get_if<Write>() && trace[step.operands[0]].source;
}

bool is_interpreter(const Backend& backend) {
  const auto* function = backend.target<decltype(&interpret)>();
  return function && *function == interpret;
}

class Planner {
public:
  Planner(Recorder& trace, const Liveness& live)
      : trace_(trace), live_(live), script_(trace.input().roots.size()), slots_(trace.size()) {}

  Plan plan(Kernel kernel, const TracedGraph& graph, StepId result) && {
    add_steps(Stage::Before, {}, end());
    if (kernel && is_direct(graph, result)) {
      const auto inputs = slots_of(graph.inputs());
      return Plan({std::move(kernel), {inputs.begin(), inputs.end()}, graph.outputs().size()});
    }
    Plan::Salvage salvage;
    if (kernel) {
      const std::size_t outputs = graph.outputs().size();
      const Script::Slot first = script_.allocate(outputs + 1);
      salvage = {script_.size(), first + Script::Slot(outputs)};
      script_.add(std::move(kernel), slots_of(graph.inputs()), first,
                  outputs + is_interpreter(trace_.options().backend));
      for (std::size_t i = 0; i < outputs; ++i)
        slot(graph.outputs()[i]) = first + Script::Slot(i);
    }
    retain_inputs(result);
    StepId done = {};
    for (const StepId node : graph.calls()) {
      add_steps(Stage::After, std::exchange(done, node), node);
      salvage.ends.push_back(script_.size());
    }
    add_steps(Stage::After, done, end());
    return {std::move(script_), slot(result), std::move(salvage)};
  }

private:
  StepId end() const { return StepId(slots_.size()); }
  Script::Slot& slot(StepId id) { return slots_[std::size_t(id)]; }

  std::vector<Script::Slot> slots_of(std::span<const StepId> ids) {
    std::vector<Script::Slot> found;
    for (const StepId id : ids)
      found.push_back(slot(id));
    return found;
  }

  bool is_direct(const TracedGraph& graph, StepId result) {
    const auto is_argument = [&](Script::Slot at) { return std::size_t(at) < Body::kMaxArity; };
    bool has_epilogue = false;
    for_each_live(Stage::After, {}, end(), [&](StepId, const Step&) { has_epilogue = true; });
    const Step& step = trace_[result];
    return script_.size() == 0 && !has_epilogue &&
           std::ranges::all_of(slots_of(graph.inputs()), is_argument) &&
           (step.stage == Stage::Graph || (step.get_if<Literal>() && step.kind == Kind::None));
  }

  template <class Function>
  Script::Slot call(Function function, std::vector<Script::Slot> operands) {
    const Script::Slot result = script_.allocate();
    script_.add(std::move(function), std::move(operands), result);
    return result;
  }

  template <class Visit>
  void for_each_live(Stage stage, StepId from, StepId to, Visit visit) {
    for (auto i = std::size_t(from); i < std::size_t(to); ++i)
      if (live_.contains(StepId(i)) && trace_[StepId(i)].stage == stage)
        visit(StepId(i), trace_[StepId(i)]);
  }

  /// An argument comes as a borrowed host value, which is wrong if it may be none or a number.
  Script::Slot argument(const Step& step, std::size_t position) {
    const auto is_type = [](const Guard* guard) {
      return std::holds_alternative<TypeIs>(guard->predicate());
    };
    if (step.kind > Kind::Float &&
        std::ranges::any_of(trace_.context().guards_context.guards.on(step.source), is_type))
      return Script::Slot(position);
    return call([](Args x) { return x[0].model()->borrow(x[0].address()); },
                {Script::Slot(position)});
  }

  void add_steps(Stage stage, StepId from, StepId to) {
    for_each_live(stage, from, to, [&](StepId id, const Step& step) {
      const Overloaded add = {
          [&](const Literal&) { return script_.constant(step.value); },
          [&](const Root& root) {
            return root.position ? argument(step, *root.position) : script_.constant(step.value);
          },
          [&](const auto& action) {
            return call(action, slots_of({step.operands.data(), step.operands.size()}));
          },
      };
      slot(id) = std::visit(add, step.action);
    });
  }

  /// Inputs are borrowed from where they lie, and a write may free them or move them.
  void retain_inputs(StepId result) {
    std::vector<StepId> used = {result};
    bool has_effects = false;
    for_each_live(Stage::After, {}, end(), [&](StepId, const Step& step) {
      used.insert(used.end(), step.operands.begin(), step.operands.end());
      has_effects |= is_effect(trace_, step);
    });
    if (!has_effects)
      return;
    std::unordered_set<StepId> retained;
    for (const StepId id : used)
      if (trace_[id].source && slot(id) >= 0 && retained.insert(id).second)
        slot(id) = call([](Args x) { return x[0]; }, {slot(id)});
  }

  Recorder& trace_;
  const Liveness& live_;
  Script script_;
  std::vector<Script::Slot> slots_;
};

} // namespace

Var Plan::run_script(const Model& model, const ir::Word* roots) const {
  const auto input = [&](std::size_t i) {
    return Var::borrow(model, ir::from_word<const void*>(roots[i]));
  };
  return script_.with_frame(input, [&](Var* frame) {
    std::size_t next = 0;
    try {
      script_.run(frame, next, script_.size());
    } catch (...) {
      if (!salvage_.ends.empty() && next == salvage_.kernel) {
        const Var& progress = frame[salvage_.progress];
        script_.run(frame, ++next, salvage_.ends[progress.is_none() ? 0 : progress.as_int()]);
      }
      throw;
    }
    return result_ < 0 ? script_.read(frame, result_) : VarAccess::take(std::move(frame[result_]));
  });
}

Liveness::Liveness(const Recorder& trace, StepId result) : trace_(trace) {
  mark(result);
  for (std::size_t i = 0; i < trace.size(); ++i)
    if (const Step& step = trace[StepId(i)]; step.stage != Stage::Graph && is_effect(trace, step))
      mark(StepId(i));
}

void Liveness::mark(StepId first) {
  live_.resize(trace_.size());
  for (std::vector<StepId> work = {first}; !work.empty();) {
    const StepId id = work.back();
    work.pop_back();
    if (contains(id))
      continue;
    live_[std::size_t(id)] = true;
    const Step& step = trace_[id];
    if (step.stage != Stage::Graph)
      work.insert(work.end(), step.operands.begin(), step.operands.end());
    if (step.get_if<Make>())
      std::ranges::copy(trace_.journal.writes_to(id), std::back_inserter(work));
  }
}

void require_rebuildable(Recorder& trace, StepId result, const Liveness& live) {
  const auto require = [&](StepId id) {
    const Step& step = trace[id];
    const Constant value = step.get_if<Literal>() ? step.value.constant()
                           : step.get_if<Make>()  ? step.get_if<Make>()->type
                                                  : Constant();
    if (const auto* known = value.get_if<Static>(); known && known->is_local())
      trace.mark_broken(known->text() + " was made in the trace, and would have to outlive it");
  };
  require(result);
  for (std::size_t i = 0; i < trace.size(); ++i)
    if (live.contains(StepId(i)) && trace[StepId(i)].stage == Stage::After)
      std::ranges::for_each(trace[StepId(i)].operands, require);
}

Plan make_plan(Recorder& trace, StepId result, Liveness live, std::string& graph_text) {
  std::vector<StepId> outputs;
  for (std::size_t i = 0; i < trace.size(); ++i)
    if (live.contains(StepId(i)) && trace[StepId(i)].stage == Stage::Graph)
      outputs.push_back(StepId(i));
  TracedGraph graph(trace, std::move(outputs));
  graph.simplify();
  graph_text = graph.text();

  Kernel kernel = trace.options().backend(graph);
  if (!kernel)
    throw Error(trace.options().name + ": the backend returned no kernel");
  for (const StepId input : graph.inputs())
    live.mark(input);
  return Planner(trace, live)
      .plan(graph.calls().empty() ? nullptr : std::move(kernel), graph, result);
}

} // namespace guardjit::trace
