#include "gate.h"

#include "c10/state.h"
#include "c10/versions.h"
#include "disabled.h"
#include "eval_hook.h"
#include "frames/running_frames.h"
#include "modules.h"
#include "readers/attributes.h"
#include "readers/module_global.h"
#include "strategy.h"

namespace guardjit::python {
namespace {

constexpr const char* kGlue = "guardjit._call.wrappers";

Query& gate_key() {
  static Query key(intern("_guardjit_gate"));
  return key;
}

/// The Python object of the function's Gate, if it has one.
PyObject* holder_of(PyObject* function) {
  PyObject* attributes = as<PyFunctionObject>(function)->func_dict;
  return attributes ? hot_dict_item(attributes, gate_key()) : nullptr;
}

void set_holder(PyObject* function, PyObject* holder) {
  if (PyObject_SetAttr(function, gate_key().key, holder) < 0)
    throw PythonError();
}

/// Returns the Python function that calling `target` would run, and its `self`. Both are null if
/// the call would do anything else.
std::pair<Ref, Ref> resolve(PyObject* target, bool through_module = true) {
  if (!PyMethod_Check(target))
    return {Ref::share(PyFunction_Check(target) ? target : nullptr), {}};
  PyObject* self = PyMethod_GET_SELF(target);
  PyObject* function = PyMethod_GET_FUNCTION(target);
  if (through_module && is_module_call(function)) {
    const Callee forward = plain_forward(function, self);
    if (!forward.self)
      return resolve(forward.function ? forward.function : Py_None, false);
    function = forward.function;
  }
  return {Ref::share(PyFunction_Check(function) ? function : nullptr), Ref::share(self)};
}

/// Whether calling `target` runs the `__call__` that the module's class has now.
bool is_current_call(PyObject* target) {
  static PyObject* const name = intern("__call__");
  static PyObject* const module_class = import_object("torch.nn", "Module");
  static PyObject* const inlining_code = import_object(kGlue, "INLINING_CODE");
  if (PyMethod_Check(target))
    return class_attribute(nullptr, Py_TYPE(PyMethod_GET_SELF(target)), name) ==
           PyMethod_GET_FUNCTION(target);
  // Dynamo calls its own modules from a closure over the module, which looks `__call__` up anew.
  if (!PyFunction_Check(target) || PyFunction_GET_CODE(target) != inlining_code)
    return false;
  PyObject* held = PyCell_GET(PyTuple_GET_ITEM(PyFunction_GET_CLOSURE(target), 0));
  return held && PyObject_TypeCheck(held, as<PyTypeObject>(module_class));
}

/// A compiled module binds its module's `__call__` once, and would miss a change to the class.
void follow_class_call(PyObject* compiled) {
  static Query forward(intern("forward"));
  PyObject* wrapper = known<instance_item>(nullptr, compiled, &forward);
  if (!is_wrapper(wrapper) || is_current_call(target_of(wrapper)))
    return;
  static PyObject* const rebind = import_object(kGlue, "rebind_call");
  const EvalHook off(Py_None);
  checked(call_object(rebind, std::array{compiled}));
}

} // namespace

Gate::Gate(const Options& options)
    : isolation_id_(options.isolation_id), fullgraph_(options.fullgraph),
      needs_wrapper_(options.needs_wrapper) {
  if (options.patch_config)
    config_patch_.emplace(options.patch_config);
}

void Gate::adopt(PyObject* function) {
  if (is_called_by(function, call_function))
    return;
  // A copied Gate may name an owner that has died, and whose address this function now has.
  if (holder_of(function))
    set_holder(function, Py_None);
  take_over_calls(function, call_function);
}

Ref Gate::resume_factory(PyObject* model) {
  const auto make = [](PyObject* model, PyObject* closure) {
    return without_throwing([&] {
      const auto* from = as<PyFunctionObject>(model);
      Ref function = checked(PyFunction_New(from->func_code, from->func_globals));
      if (PyFunction_SetClosure(function.get(), closure) < 0)
        throw PythonError();
      // The copies share their attributes, and so their gate.
      as<PyFunctionObject>(function.get())->func_dict = Py_XNewRef(from->func_dict);
      take_over_calls(function.get(), call_function);
      return function.release();
    });
  };
  static PyMethodDef method{"make_resume_function", make, METH_O, nullptr};
  return checked(PyCFunction_New(&method, model));
}

void Gate::adopt_caller(std::size_t depth) {
  const _PyInterpreterFrame* frame = running_frame();
  for (; frame && depth > 0; frame = caller_of(frame), --depth)
    if (PyObject* function = object_in(frame->f_funcobj); is_wrapper(function))
      return adopt(function);
}

void Gate::adopt_module_call(PyObject* function) { take_over_calls(function, call_module); }

PyObject* Gate::call_function(PyObject* function, PyObject* const* args, std::size_t count,
                              PyObject* names) noexcept {
  const Arguments call{{args, std::size_t(PyVectorcall_NARGS(count))}, names};
  if (const Outcome outcome = without_throwing([&] { return try_call(function, call); }))
    return *outcome;
  // A call that compiles is no fallback. Nor is that of a resume function, which Dynamo's lookup
  // will count.
  const std::size_t routes = CallTable::routes_added;
  PyObject* result = call_as_python(function, args, count, names);
  CallTable::fallback_calls += routes == CallTable::routes_added && is_wrapper(function);
  return result;
}

PyObject* Gate::call_module(PyObject* function, PyObject* const* args, std::size_t count,
                            PyObject* names) noexcept {
  if (const std::span all(args, PyVectorcall_NARGS(count)); !all.empty())
    if (const Outcome outcome =
            without_throwing([&] { return try_module(all[0], {all.subspan(1), names}); }))
      return *outcome;
  return call_as_python(function, args, count, names);
}

Gate::Outcome Gate::try_module(PyObject* module, const Arguments& call) {
  static PyObject* const compiled_class =
      import_object("torch._dynamo.eval_frame", "OptimizedModule");
  static PyObject* const name = intern("__call__");
  follow_class_call(module);
  PyObject* inherited = class_attribute(nullptr, Py_TYPE(module), name, compiled_class);
  const Callee forward = plain_forward(inherited, module);
  const bool is_adopted =
      is_wrapper(forward.function) && is_called_by(forward.function, call_function);
  if (forward.self || !(is_adopted || is_disabled(forward.function)))
    return std::nullopt;

  struct InCompiledModule {
    InCompiledModule() { flag().set(Py_True); }
    ~InCompiledModule() { flag().set(before.get()); }
    static ModuleGlobal& flag() {
      static ModuleGlobal flag("torch._dynamo.eval_frame", "_in_optimized_module");
      return flag;
    }
    Ref before = Ref::share(flag().get());
  } const inside;
  return (is_adopted ? try_call : try_disabled)(Ref::share(forward.function).get(), call);
}

Gate::Outcome Gate::try_call(PyObject* function, const Arguments& call) {
  const EvalHook off(Py_None);
  const Surroundings around = current_surroundings();
  const bool is_resume = !is_wrapper(function);
  // A resume function keeps its caller's callback. With None it is eager, and with False it may use
  // the entries of any backend.
  if (around == Surroundings::NeedsDynamo ||
      (is_resume && (around == Surroundings::Eager || !PyCallable_Check(off.before()))))
    return std::nullopt;

  Ref holder = Ref::share(holder_of(function));
  Gate* gate = holder ? gate_in(holder.get()) : nullptr;
  if (!gate || (!is_resume && gate->owner_ != function)) {
    static PyObject* const make_gate = import_object(kGlue, "make_gate");
    holder = checked(call_object(make_gate, {&function, 1}));
    gate = gate_in(holder.get());
    gate->owner_ = function;
    set_holder(function, holder.get());
  }
  if (!is_resume)
    return gate->enter_wrapper(function, call, around);
  return gate->choose(function, call, off.before(), true,
                      [&](CallTable::Choice& choice) { return choice.run(off.before()); });
}

Gate::Outcome Gate::enter_wrapper(PyObject* wrapper, const Arguments& call, Surroundings around) {
  if (needs_wrapper_ ||
      (fullgraph_ && (around == Surroundings::Eager || FullgraphCount::is_strict())))
    return std::nullopt;
  // Guards may read the config, so this comes before the check.
  std::optional<ConfigPatch::Scope> patched;
  if (config_patch_)
    patched.emplace(*config_patch_);

  if (around == Surroundings::Eager) {
    ++CallTable::native_calls;
    count_step();
    const DispatchStateKeeper keeper;
    PyObject* result = call_eagerly(target_of(wrapper), call);
    if (!result)
      shorten_traceback();
    return result;
  }

  PyObject* callback = callback_of(wrapper);
  const auto run = [&](CallTable::Choice& choice) -> Outcome {
    const bool has_graph_break = choice.route()->has_graph_break;
    if (has_graph_break && FullgraphCount::is_running())
      return std::nullopt;
    count_step();
    const DispatchStateKeeper keeper;
    if (!has_graph_break) {
      const FullgraphCount counted(fullgraph_);
      return choice.run(nullptr);
    }
    static const Setter set_skipping("set_skip_guard_eval_unsafe");
    const ScopedSetting skipping(set_skipping, Py_False);
    std::optional<ScopedSetting> isolation;
    if (since_torch_2_13()) {
      static const Setter set_isolation("set_eval_frame_isolate_recompiles_id");
      isolation.emplace(set_isolation, checked(PyLong_FromLong(isolation_id_)).get());
    }
    PyObject* result = choice.run(callback);
    if (!result)
      shorten_traceback();
    return result;
  };
  return choose(target_of(wrapper), call, callback, around == Surroundings::Ordinary && !fullgraph_,
                run);
}

template <class Run>
Gate::Outcome Gate::choose(PyObject* target, const Arguments& call, PyObject* callback,
                           bool allow_graph_breaks, Run run) {
  const auto [function, self] = resolve(target);
  if (!function)
    return std::nullopt;
  const Ref code = Ref::share(PyFunction_GET_CODE(function.get()));
  const Strategy strategy = strategy_of(code.get(), isolation_id_);
  CallTable* table = strategy == Strategy::Other ? nullptr : table_for(code.get(), callback);
  CallFrame frame(function.get(), code.get());
  if (!table || !frame.bind(self.get(), call)) {
    PyErr_Clear();
    return std::nullopt;
  }

  CallTable::Choice choice(*table, frame);
  const Route* route = choice.route();
  if (!route || !route->function ||
      (route->has_graph_break && (!allow_graph_breaks || strategy != Strategy::LookUp)))
    return std::nullopt;
  const Outcome outcome = run(choice);
  if (outcome)
    route->entry->count_hit();
  return outcome;
}

CallTable* Gate::table_for(PyObject* code, PyObject* callback) {
  // A table that has lost its entries may have been replaced by now. Python code runs in the loop,
  // and another thread may get here with other code meanwhile.
  while (code != code_.get() ||
         ((!table_ || table_->is_empty()) && routes_seen_ != CallTable::routes_added)) {
    static PyObject* const find_table = import_object("guardjit._call.routes", "find_table");
    const std::size_t routes = CallTable::routes_added;
    const Ref id = checked(PyLong_FromLong(isolation_id_));
    const Ref table = checked(call_object(find_table, std::array{code, callback, id.get()}));
    const auto old_table = std::exchange(table_, table_in(table.get()));
    const Ref old_code = std::exchange(code_, Ref::share(code));
    routes_seen_ = routes;
  }
  return table_.get();
}

} // namespace guardjit::python
