#include "call_table.h"

#include "eval_hook.h"
#include "tensor.h"

#include <algorithm>

namespace guardjit::python {

/// Immutable, and held by each call: running a plan may add or remove others.
struct CallTable::Choice::State {
  std::vector<std::shared_ptr<Plan>> plans;
  Selector selector;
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

CallTable::Choice::Choice(CallTable& table, Frame& frame) : frame_(frame), state_(table.state()) {
  for (const std::uint32_t index : state_->selector.candidates(frame.roots())) {
    if (passes(*state_->plans[index])) {
      plan_ = state_->plans[index].get();
      return;
    }
  }
}

bool CallTable::Choice::passes(Plan& plan) {
  Entry& entry = *plan.entry;
  if (plan.globals.get() != frame_.globals() ||
      ((entry.reads_locals_dict() || plan.cross_check) && !frame_.locals()))
    return false;
  if (plan.cross_check &&
      Ref::steal(call_object(plan.cross_check.get(), std::array{frame_.locals()})).get() !=
          Py_True) {
    PyErr_Clear();
    return false;
  }
  if (entry.takes_holds() && !holds_)
    holds_.emplace();
  inputs_.resize(entry.output_count(), boost::container::default_init);
  frame_.roots()[roots::kOutput] = ir::to_word(inputs_.data());
  return entry.check(frame_.roots());
}

Ref CallTable::Choice::call_graph() {
  // The inputs are borrowed. A Python function takes its own references before anything can run.
  PyObject* graph = plan_->graph.get();
  PyObject* function = PyMethod_Check(graph) ? PyMethod_GET_FUNCTION(graph) : graph;
  bool must_own = !PyFunction_Check(function);

  boost::container::small_vector<Ref, 16> made;
  for (Plan::Conversion& conversion : plan_->conversions) {
    PyObject*& input = inputs_[conversion.index];
    if (!conversion.to_tensor) {
      input = made.emplace_back(Ref::steal(PyLong_FromSsize_t(Py_ssize_t(input)))).get();
      if (!input)
        return {};
    } else if (conversion.tensor && refill_scalar(conversion.tensor.get(), input)) {
      input = made.emplace_back(conversion.tensor).get();
    } else {
      must_own = true;
    }
  }
  if (!must_own)
    return Ref::steal(call_object(graph, {inputs_.data(), inputs_.size()}));

  static PyObject* const as_tensor = import_object("torch", "_as_tensor_fullprec");
  made.reserve(made.size() + inputs_.size() + plan_->conversions.size());
  for (PyObject* input : inputs_)
    made.push_back(Ref::share(input));
  for (Plan::Conversion& conversion : plan_->conversions) {
    PyObject*& input = inputs_[conversion.index];
    if (conversion.to_tensor && input != conversion.tensor.get()) {
      const Ref& tensor = made.emplace_back(Ref::steal(call_object(as_tensor, {&input, 1})));
      if (!tensor)
        return {};
      // What is not a number may come back as it is, and is then the user's.
      conversion.tensor = PyFloat_CheckExact(input) ? tensor : Ref();
      input = tensor.get();
    }
  }
  return Ref::steal(call_object(graph, {inputs_.data(), inputs_.size()}));
}

PyObject* CallTable::Choice::run(PyObject* callback) {
  ++(plan_->is_fallback ? fallback_calls : native_calls);
  const Ref outputs = plan_->graph ? call_graph() : Ref();
  holds_.reset();
  if (plan_->graph && !outputs)
    return nullptr;
  if (plan_->returned_output)
    return PySequence_GetItem(outputs.get(), *plan_->returned_output);
  std::optional<EvalHook> hook;
  if (plan_->has_graph_break)
    hook.emplace(callback);
  return frame_.run(plan_->rest.get(), outputs.get());
}

} // namespace guardjit::python
