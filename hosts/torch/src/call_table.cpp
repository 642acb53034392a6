#include "call_table.h"

#include "eval_hook.h"
#include "handoff.h"
#include "interruptions.h"
#include "running_frames.h"

#include <frameobject.h>

#include <algorithm>

namespace guardjit::python {
namespace {

/// Adds the user's function to the traceback of a graph that ran before it had a frame.
void add_to_traceback(const Plan& plan) {
  const auto* code = as<PyCodeObject>(plan.code.get());
  PyObject* raised = PyErr_GetRaisedException();
  const Ref stand_in = Ref::steal(
      as_object(PyCode_NewEmpty(text_of(code->co_filename, true).c_str(),
                                text_of(code->co_name, true).c_str(), code->co_firstlineno)));
  const Ref frame = Ref::steal(
      stand_in ? as_object(PyFrame_New(PyThreadState_Get(), as<PyCodeObject>(stand_in.get()),
                                       plan.globals.get(), nullptr))
               : nullptr);
  PyErr_SetRaisedException(raised);
  if (frame)
    PyTraceBack_Here(as<PyFrameObject>(frame.get()));
}

} // namespace

/// Immutable, and held by each call: running a plan may add or remove others.
struct CallTable::Choice::State {
  std::vector<std::shared_ptr<Plan>> plans;
  Selector selector;
  /// The entry that Dynamo's lookup found last.
  mutable const Entry* last_found = nullptr;
};

void CallTable::add(std::shared_ptr<Plan> plan) {
  plan->switch_points = find_switch_points(plan->entry->program());
  const auto symbols = [](const auto& other) { return other->symbols; };
  plans_.insert(std::ranges::upper_bound(plans_, plan->symbols, {}, symbols), std::move(plan));
  free_later(std::exchange(state_, {}));
  ++plans_added;
}

void CallTable::remove(const Entry* entry) {
  free_later(std::exchange(state_, {}));
  const auto found =
      std::ranges::find(plans_, entry, [](const auto& plan) { return plan->entry.get(); });
  if (found != plans_.end()) {
    free_later(std::move(*found));
    plans_.erase(found);
  }
}

bool CallTable::is_native() { return state()->selector.is_native(); }

const std::shared_ptr<const CallTable::Choice::State>& CallTable::state() {
  if (!state_) {
    std::vector<Selector::Entry> entries;
    entries.reserve(plans_.size());
    for (const auto& plan : plans_)
      entries.push_back({&plan->entry->program(), plan->switch_points});
    state_.reset(new Choice::State{plans_, Selector(entries, roots::kOutput)});
  }
  return state_;
}

CallTable::Choice::Choice(CallTable& table, Frame& frame, const Entry* only)
    : frame_(frame), state_(table.state()) {
  const auto& plans = state_->plans;
  auto candidates = state_->selector.candidates(frame.roots());
  if (only) {
    const auto asked =
        std::ranges::find(candidates, only, [&](std::uint32_t i) { return plans[i]->entry.get(); });
    // An entry that fails says so at once. Else a lookup would check the best entries many times.
    // The one that was found last will most likely pass, and so is spared that second check.
    if (asked == candidates.end() ||
        (asked != candidates.begin() && only != state_->last_found && !passes(*plans[*asked])))
      return;
    candidates = {candidates.begin(), asked + 1};
  }
  const auto best =
      std::ranges::find_if(candidates, [&](std::uint32_t i) { return passes(*plans[i]); });
  if (best != candidates.end() && (!only || plans[*best]->entry.get() == only))
    plan_ = &plans[*best];
  if (plan_ && only)
    state_->last_found = only;
}

bool CallTable::Choice::passes(const Plan& plan) {
  Entry& entry = *plan.entry;
  if (plan.globals.get() != frame_.globals())
    return false;
  if (entry.reads_locals_dict())
    frame_.locals();
  if (plan.cross_check &&
      Ref::steal(call_object(plan.cross_check.get(), std::array{frame_.locals()})).get() !=
          Py_True) {
    clear_error();
    return false;
  }
  if (entry.takes_holds() && !holds_)
    holds_.emplace();
  frame_.roots()[roots::kOutput] = ir::to_word(inputs_.room_for(plan));
  return entry.check(frame_.roots());
}

void CallTable::Choice::hand_off(PyObject* locals) {
  const Plan& plan = **plan_;
  ++(plan.fetches_inputs ? fallback_calls : native_calls);
  if (plan.graph)
    inputs_.keep(plan);
  holds_.reset();
  python::hand_off(*plan_, std::move(inputs_), locals);
}

PyObject* CallTable::Choice::run(PyObject* callback) {
  Plan& plan = **plan_;
  ++(plan.fetches_inputs ? fallback_calls : native_calls);
  Ref box;
  if (plan.graph) {
    Ref outputs = GraphInputs(std::move(inputs_)).pass_to_graph(plan);
    if (!outputs) {
      add_to_traceback(plan);
      return nullptr;
    }
    if (plan.returned_output)
      return PySequence_GetItem(outputs.get(), *plan.returned_output);
    box = checked(PyList_New(1));
    PyList_SET_ITEM(box.get(), 0, outputs.release());
  }
  holds_.reset();
  frame_.end_checks();
  if (!plan.has_graph_break)
    return frame_.run(plan.function.get(), box.get());
  check_stack();
  const EvalHook hook(callback);
  const PastEvaluator past;
  return frame_.run(plan.function.get(), box.get());
}

} // namespace guardjit::python
