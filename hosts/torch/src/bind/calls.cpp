#include "bindings.h"

#include "base/interruptions.h"
#include "call/disabled.h"
#include "call/gate.h"
#include "call/handoff.h"
#include "call/surroundings.h"
#include "frames/starting_frames.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

namespace guardjit::python {
namespace {

using namespace nb::literals;

template <class T>
T* instance_in(PyObject* object) {
  static PyObject* const type = nb::type<T>().ptr();
  return as_object(Py_TYPE(object)) == type ? nb::inst_ptr<T>(object) : nullptr;
}

/// Whether Dynamo's lookup should take this entry for the frame that is starting.
bool is_chosen(DynamoEntry& handle, const _PyInterpreterFrame& starting, PyObject* locals) {
  // Between a wrapper and a module's `forward` lie the frames of `nn.Module.__call__`.
  constexpr std::size_t kFramesToWrapper = 4;
  // A guard may run code that drops the entry.
  const std::shared_ptr<Entry> entry = handle.entry;
  const bool may_hand_off = current_surroundings() != Surroundings::NeedsDynamo;
  // Dynamo keeps entries by code object, which functions with other globals may share.
  handle.met_other_globals = starting.f_globals != handle.globals;
  cancel_handoff();
  CallFrame frame(object_in(starting.f_funcobj), code_of(starting));
  frame.assign(starting);

  // Dynamo holds a lock on the entry meanwhile, so a nested lookup of it would never return.
  std::optional<CompilingOff> nested_calls(std::in_place);
  CallTable::Choice choice(*handle.table, frame, entry.get());
  nested_calls.reset();
  entry->count_lookup(choice.route());
  if (!choice.route())
    return false;
  if (may_hand_off && choice.route()->function)
    choice.hand_off(locals);
  Gate::adopt_caller(kFramesToWrapper);
  return true;
}

/// The one guard of our entries' roots. Dynamo calls it for every frame, so it is a C function.
PyObject* look_up(PyObject* self, PyObject* locals) {
  DynamoEntry& handle = *nb::inst_ptr<DynamoEntry>(self);
  PyObject* verdict = without_throwing([&] {
    if (!handle.entry)
      return Py_False;
    // Without one, somebody has called the guards by hand.
    const _PyInterpreterFrame* starting = handle.table ? starting_frame(handle.code) : nullptr;
    const bool passed =
        starting ? is_chosen(handle, *starting, locals) : handle.open()->check(locals);
    return passed ? Py_True : Py_False;
  });
  clear_error();
  return verdict ? verdict : Py_False;
}

/// The setter of `Guards.cache_entry`, which is None for good once an entry is gone. Dynamo may set
/// it while it makes or destroys a cache entry. Python code must not run there: another thread or a
/// finalizer could change the same cache.
void set_cache_entry(nb::handle guards, nb::handle cache_entry) {
  auto* handle = instance_in<DynamoEntry>(guards.attr("entry").ptr());
  const bool is_gone = cache_entry.is_none() || (handle && !handle->entry);
  const nb::dict fields = guards.attr("__dict__");
  fields["cache_entry"] = is_gone ? nb::none() : cache_entry;
  if (handle && is_gone)
    handle->close();
  else if (handle && handle->route)
    handle->table->add(std::move(handle->route));
}

/// The setter of `Guards.code_ref`, which from 2.16 on Dynamo sets instead. An interrupt in Python
/// code there would unwind the interpreter. `drop` gets a weak reference to the guards when the
/// code object dies.
void set_code_ref(nb::handle drop, nb::handle guards, nb::handle code_ref) {
  guards.attr("__dict__")["code_ref"] = code_ref;
  const Ref callback = checked(PyMethod_New(drop.ptr(), nb::weakref(guards).ptr()));
  set_cache_entry(guards, nb::weakref(code_ref(), callback.get()));
}

void set_route(DynamoEntry& handle, nb::handle table, std::pair<std::size_t, bool> rank,
               Ref cross_check, Ref code, Ref function, bool has_graph_break, bool fetches_inputs,
               Ref graph, bool is_aot_graph, std::optional<Launcher> launcher,
               const std::vector<std::pair<std::size_t, bool>>& conversions, Ref stream_device,
               std::optional<Route::Returned> returned) {
  handle.table = table_in(table.ptr());
  handle.route = std::make_shared<Route>(Route{
      .entry = handle.open(),
      .globals = Ref::share(handle.globals),
      .rank = rank,
      .code = std::move(code),
      .function = std::move(function),
      .has_graph_break = has_graph_break,
      .fetches_inputs = fetches_inputs,
      .graph = std::move(graph),
      .is_aot_graph = is_aot_graph,
      .launcher = std::move(launcher),
      .conversions = {},
      .stream_device = std::move(stream_device),
      .returned = std::move(returned),
      .cross_check = std::move(cross_check),
      .switch_points = {},
  });
  for (const auto& [index, to_tensor] : conversions)
    handle.route->conversions.push_back({index, to_tensor});
}

} // namespace

Gate* gate_in(PyObject* object) { return instance_in<Gate>(object); }

std::shared_ptr<CallTable> table_in(PyObject* object) {
  return object == Py_None ? nullptr : nb::cast<std::shared_ptr<CallTable>>(nb::handle(object));
}

void bind_calls(nb::module_& module) {
  nb::class_<CallTable>(module, "CallTable")
      .def(nb::init())
      .def_prop_ro("is_native", &CallTable::is_native)
      .def("best", [](CallTable& self, const std::vector<nb::handle>& entries) -> nb::object {
        for (const auto& route : self.table().ranked())
          for (const nb::handle entry : entries)
            if (nb::cast<const DynamoEntry&>(entry).entry == route->entry)
              return nb::borrow(entry);
        return nb::none();
      });

  nb::class_<Gate>(module, "Gate")
      .def(
          "__init__",
          [](Gate* self, std::int64_t isolation_id, bool fullgraph, Ref patch_config,
             bool needs_wrapper) {
            new (self) Gate({isolation_id, fullgraph, std::move(patch_config), needs_wrapper});
          },
          "isolation_id"_a, "fullgraph"_a = false, "patch_config"_a = nb::none(),
          "needs_wrapper"_a = false)
      // A copy of the wrapper is an ordinary function again.
      .def("__reduce__",
           [](const Gate&) { return nb::make_tuple(nb::none().type(), nb::tuple()); });

  module.def("set_route", set_route, "entry"_a, "table"_a, "rank"_a, "cross_check"_a.none(),
             "code"_a, "function"_a = nb::none(), "has_graph_break"_a = false,
             "fetches_inputs"_a = false, "graph"_a = nb::none(), "is_aot_graph"_a = false,
             "launcher"_a = nb::none(), "conversions"_a = nb::tuple(),
             "stream_device"_a = nb::none(), "returned"_a = nb::none());
  module.def("guard_for_lookup", [](nb::handle_t<DynamoEntry> entry) {
    static PyMethodDef method{"look_up", look_up, METH_O, nullptr};
    return nb::steal(PyCFunction_New(&method, entry.ptr()));
  });
  static PyMethodDef take{"take_handoff",
                          [](PyObject*, PyObject*) { return without_throwing(take_handoff); },
                          METH_NOARGS, nullptr};
  module.attr("take_handoff") =
      nb::steal(PyCFunction_NewEx(&take, nullptr, module.attr("__name__").ptr()));

  const auto python_function = [](nb::handle function) {
    return PyFunction_Check(function.ptr()) ? function.ptr()
                                            : throw nb::type_error("expected a Python function");
  };
  module.def("adopt", [=](nb::handle function) { Gate::adopt(python_function(function)); });
  module.def("resume_factory", [=](nb::handle function) {
    return nb::steal(Gate::resume_factory(python_function(function)).release());
  });
  module.def(
      "adopt_disabled", [](nb::handle object) { adopt_disabled(object.ptr()); }, "object"_a.none());
  module.def("adopt_caller", [] { Gate::adopt_caller(SIZE_MAX); });
  module.def("adopt_module_call",
             [=](nb::handle function) { Gate::adopt_module_call(python_function(function)); });
  module.def(
      "is_wrapper", [](nb::handle object) { return is_wrapper(object.ptr()); }, "object"_a.none());
  module.def("needs_dynamo", [] { return current_surroundings() == Surroundings::NeedsDynamo; });
  module.def("set_cache_entry", set_cache_entry, "guards"_a, "cache_entry"_a.none());
  module.def("set_code_ref", set_code_ref);
  module.def("call_counts", [] {
    return nb::make_tuple(CallTable::native_calls, CallTable::fallback_calls, direct_calls,
                          wrapped_calls);
  });
}

} // namespace guardjit::python
