#include "call_table.h"

#include "base/interruptions.h"
#include "eval_hook.h"
#include "frames/running_frames.h"
#include "handoff.h"

#include <frameobject.h>

#include <algorithm>
#include <ranges>

namespace guardjit::python {
namespace {

/// Adds the user's function to the traceback of a graph that ran before it had a frame.
void add_to_traceback(const Route& route) {
  const auto* code = as<PyCodeObject>(route.code.get());
  PyObject* raised = PyErr_GetRaisedException();
  const Ref stand_in = Ref::steal(
      as_object(PyCode_NewEmpty(text_of(code->co_filename, true).c_str(),
                                text_of(code->co_name, true).c_str(), code->co_firstlineno)));
  const Ref frame = Ref::steal(
      stand_in ? as_object(PyFrame_New(PyThreadState_Get(), as<PyCodeObject>(stand_in.get()),
                                       route.globals.get(), nullptr))
               : nullptr);
  PyErr_SetRaisedException(raised);
  if (frame)
    PyTraceBack_Here(as<PyFrameObject>(frame.get()));
}

PyObject* pick(PyObject* outputs, Py_ssize_t position) {
  return PySequence_GetItem(outputs, position);
}

PyObject* pick(PyObject* outputs, const std::vector<Py_ssize_t>& positions) {
  // The graph's own tuple mostly has just these, and nobody else has seen it.
  if (PyTuple_CheckExact(outputs) && Py_REFCNT(outputs) == 1 &&
      std::ranges::equal(positions, std::views::iota(Py_ssize_t(0), Py_SIZE(outputs))))
    return Py_NewRef(outputs);
  Ref picked = checked(PyTuple_New(std::ssize(positions)));
  for (std::size_t i = 0; i < positions.size(); ++i)
    PyTuple_SET_ITEM(picked.get(), i, checked(pick(outputs, positions[i])).release());
  return picked.release();
}

} // namespace

/// A call holds the state that it began with, since running a route may add or remove others.
struct CallTable::Choice::State : RankedTable<Route> {
  using RankedTable::RankedTable;
  /// The entry that Dynamo's lookup found last.
  mutable const Entry* last_found = nullptr;
};

void CallTable::add(std::shared_ptr<Route> route) {
  route->switch_points = find_switch_points(route->program());
  routes_.push_back(std::move(route));
  free_later(std::exchange(state_, {}));
  ++routes_added;
}

void CallTable::remove(const Entry* entry) {
  free_later(std::exchange(state_, {}));
  const auto found =
      std::ranges::find(routes_, entry, [](const auto& route) { return route->entry.get(); });
  if (found != routes_.end()) {
    free_later(std::move(*found));
    routes_.erase(found);
  }
}

const RankedTable<Route>& CallTable::table() { return *state(); }

const std::shared_ptr<const CallTable::Choice::State>& CallTable::state() {
  if (!state_)
    state_ = std::make_shared<Choice::State>(routes_, roots::kOutput);
  return state_;
}

CallTable::Choice::Choice(CallTable& table, CallFrame& frame, const Entry* only)
    : frame_(frame), state_(table.state()) {
  const auto& routes = state_->ranked();
  auto candidates = state_->candidates(frame.roots());
  if (only) {
    const auto asked = std::ranges::find(candidates, only,
                                         [&](std::uint32_t i) { return routes[i]->entry.get(); });
    // Dynamo asks about each entry in turn. Checking the asked entry first lets most say no at
    // once; otherwise the better entries would be checked again for each. The entry that was found
    // last will probably pass, so it goes without this extra check.
    if (asked == candidates.end() ||
        (asked != candidates.begin() && only != state_->last_found && !passes(*routes[*asked])))
      return;
    candidates = {candidates.begin(), asked + 1};
  }
  const auto best =
      std::ranges::find_if(candidates, [&](std::uint32_t i) { return passes(*routes[i]); });
  if (best != candidates.end() && (!only || routes[*best]->entry.get() == only))
    route_ = &routes[*best];
  if (route_ && only)
    state_->last_found = only;
}

bool CallTable::Choice::passes(const Route& route) {
  Entry& entry = *route.entry;
  if (route.globals.get() != frame_.globals())
    return false;
  if (entry.reads_locals_dict())
    frame_.locals();
  if (route.cross_check &&
      Ref::steal(call_object(route.cross_check.get(), std::array{frame_.locals()})).get() !=
          Py_True) {
    clear_error();
    return false;
  }
  if (entry.takes_holds() && !holds_)
    holds_.emplace();
  frame_.roots()[roots::kOutput] = ir::to_word(inputs_.room_for(route));
  return entry.check(frame_.roots());
}

void CallTable::Choice::hand_off(PyObject* locals) {
  const Route& route = **route_;
  ++(route.fetches_inputs ? fallback_calls : native_calls);
  if (route.graph)
    inputs_.keep(route);
  holds_.reset();
  python::hand_off(*route_, std::move(inputs_), locals);
}

PyObject* CallTable::Choice::run(PyObject* callback) {
  Route& route = **route_;
  ++(route.fetches_inputs ? fallback_calls : native_calls);
  Ref box;
  if (route.graph) {
    Ref outputs = GraphInputs(std::move(inputs_)).pass_to_graph(route);
    if (!outputs) {
      add_to_traceback(route);
      return nullptr;
    }
    if (route.returned)
      return std::visit([&](const auto& which) { return pick(outputs.get(), which); },
                        *route.returned);
    box = checked(PyList_New(1));
    PyList_SET_ITEM(box.get(), 0, outputs.release());
  }
  holds_.reset();
  frame_.end_checks();
  if (!route.has_graph_break)
    return frame_.run(route.function.get(), box.get());
  check_stack();
  const EvalHook hook(callback);
  const PastEvaluator past;
  return frame_.run(route.function.get(), box.get());
}

} // namespace guardjit::python
