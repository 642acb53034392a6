#include "region.h"

#include "ambient.h"
#include "dicts.h"
#include "eval_hook.h"
#include "modules.h"
#include "state.h"

namespace guardjit::python {
namespace {

Site& region_key() {
  static Site key(intern("_guardjit_region"));
  return key;
}

PyObject* holder_of(PyObject* function) {
  PyObject* attributes = as<PyFunctionObject>(function)->func_dict;
  return attributes ? known<dict_item>(nullptr, attributes, &region_key()) : nullptr;
}

/// How any other Python function is called.
vectorcallfunc stock_call = nullptr;

PyObject* call_as_python(PyObject* function, PyObject* const* args, std::size_t count,
                         PyObject* names) {
  return run_python([&] { return stock_call(function, args, count, names); });
}

void take_over_calls(PyObject* function, vectorcallfunc call) {
  // CPython does not export it, but gives it to every new function.
  if (!stock_call) {
    const Ref fresh =
        Ref::steal(PyFunction_New(PyFunction_GET_CODE(function), PyFunction_GET_GLOBALS(function)));
    stock_call = fresh ? as<PyFunctionObject>(fresh.get())->vectorcall : throw std::bad_alloc();
  }
  PyFunction_SetVectorcall(as<PyFunctionObject>(function), call);
}

/// The function and the `self` that calling `target` comes to; nulls if it is anything else.
std::pair<Ref, Ref> resolve(PyObject* target, bool through_module = true) {
  if (!PyMethod_Check(target))
    return {Ref::share(PyFunction_Check(target) ? target : nullptr), {}};
  PyObject* self = PyMethod_GET_SELF(target);
  PyObject* function = PyMethod_GET_FUNCTION(target);
  if (is_module_call(function) && through_module) {
    const Callee forward = plain_forward(self);
    if (!forward.self)
      return resolve(forward.function ? forward.function : Py_None, false);
    function = forward.function;
  }
  return {Ref::share(PyFunction_Check(function) ? function : nullptr), Ref::share(self)};
}

} // namespace

void Region::attach(PyObject* function, PyObject* region) {
  if (PyObject_SetAttr(function, region_key().key, region) == 0)
    take_over_calls(function, call_function);
}

void Region::attach_to_module_call(PyObject* function) { take_over_calls(function, call_module); }

PyObject* Region::call_function(PyObject* function, PyObject* const* args, std::size_t count,
                                PyObject* names) noexcept {
  const Call call{{args, std::size_t(PyVectorcall_NARGS(count))}, names};
  if (const Outcome outcome = try_call(function, call, true))
    return *outcome;
  // A call that compiles had to go this way, and a resume function has no wrapper to go through.
  PyObject* holder = holder_of(function);
  const Region* region = holder ? region_in(holder) : nullptr;
  const bool has_wrapper = region && region->options_.callback;
  const std::size_t plans = CallTable::plans_added;
  PyObject* result = call_as_python(function, args, count, names);
  CallTable::fallback_calls += has_wrapper && plans == CallTable::plans_added;
  return result;
}

PyObject* Region::call_module(PyObject* function, PyObject* const* args, std::size_t count,
                              PyObject* names) noexcept {
  // Code after a graph break may ask whether it is in a compiled module, which Python's way sets.
  if (const std::span all(args, PyVectorcall_NARGS(count)); !all.empty()) {
    const Callee forward = plain_forward(all[0]);
    if (forward.function && !forward.self && PyFunction_Check(forward.function) &&
        as<PyFunctionObject>(forward.function)->vectorcall == call_function)
      if (const Outcome outcome =
              try_call(Ref::share(forward.function).get(), {all.subspan(1), names}, false))
        return *outcome;
  }
  return call_as_python(function, args, count, names);
}

Region::Outcome Region::try_call(PyObject* function, const Call& call,
                                 bool allow_graph_breaks) noexcept {
  const Ref holder = Ref::share(holder_of(function));
  Region* region = holder ? region_in(holder.get()) : nullptr;
  if (!region || region->options_.needs_wrapper)
    return std::nullopt;
  try {
    return region->dispatch(function, call, allow_graph_breaks);
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
    return nullptr;
  }
}

Region::Outcome Region::dispatch(PyObject* wrapper, const Call& call, bool allow_graph_breaks) {
  const EvalHook off(Py_None);
  const bool is_resume = !options_.callback;
  const Ambient ambient = current_ambient();
  if (ambient == Ambient::NeedsDynamo || (is_resume && off.before() == Py_None))
    return std::nullopt;

  PyObject* cells = as<PyFunctionObject>(wrapper)->func_closure;
  const auto [target, self] =
      resolve(is_resume ? wrapper : PyCell_GET(PyTuple_GET_ITEM(cells, options_.target_cell)));
  if (!target)
    return std::nullopt;
  auto* function = as<PyFunctionObject>(target.get());
  const Ref code = Ref::share(function->func_code);
  CallTable* table = table_for(code.get());
  Frame frame(as<PyCodeObject>(code.get()), function->func_globals, function->func_closure);
  if (!table || !frame.bind(function, self.get(), call.positional, call.keyword_names)) {
    PyErr_Clear();
    return std::nullopt;
  }

  CallTable::Choice choice(*table, frame);
  const Plan* plan = choice.plan();
  if (!plan || (!is_resume && plan->has_graph_break &&
                (!allow_graph_breaks || ambient == Ambient::OnlyWholeGraphs)))
    return std::nullopt;
  plan->entry->count_hit();
  if (is_resume)
    return choice.run(off.before());
  const DispatchStateKeeper keeper;
  if (!plan->has_graph_break)
    return choice.run(nullptr);

  static const Setter set_isolation("set_eval_frame_isolate_recompiles_id");
  const Ref outer = set_isolation(options_.isolation_id.get());
  PyObject* result = choice.run(options_.callback.get());
  set_isolation(outer.get());
  return result;
}

CallTable* Region::table_for(PyObject* code) {
  if (code != code_.get()) {
    Ref table = Ref::steal(call_object(options_.table_of.get(), {&code, 1}));
    if (!table)
      return nullptr;
    table_ = table_in(table.get());
    code_ = Ref::share(code);
    table_object_ = std::move(table);
  }
  return table_;
}

} // namespace guardjit::python
