#include "bindings.h"

#include "eval_hook.h"
#include "region.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/vector.h>

namespace guardjit::python {
namespace {

using namespace nb::literals;

Ref unless_none(nb::handle object) { return Ref::share(object.is_none() ? nullptr : object.ptr()); }

template <class T>
T* instance_in(PyObject* object) {
  static PyObject* const type = nb::type<T>().ptr();
  return as_object(Py_TYPE(object)) == type ? nb::inst_ptr<T>(object) : nullptr;
}

/// What the code in Dynamo's cache entry calls, with the frame's parameters and then its closure.
/// `self` holds the table, and copies of the user's code: by position, and as it was.
PyObject* enter_from_dynamo(PyObject* self, PyObject* const* args, Py_ssize_t count) {
  const Ref alive = Ref::share(self);
  PyObject* eager = PyTuple_GET_ITEM(self, 1);
  Frame frame(as<PyCodeObject>(PyTuple_GET_ITEM(self, 2)), PyEval_GetGlobals(), args[count - 1]);
  frame.assign(args);
  try {
    const EvalHook off(Py_None);
    if (CallTable::Choice choice(*table_in(PyTuple_GET_ITEM(self, 0)), frame); choice.plan())
      return choice.run(off.before());
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
    return nullptr;
  }
  // The guards passed a moment ago, so one of them ran code that changed something.
  ++CallTable::fallback_calls;
  return frame.run(eager, nullptr);
}

/// A plan that waits for Dynamo to cache its entry.
struct Call {
  std::shared_ptr<Plan> plan;
};

/// The setter of `Guards.cache_entry`, which is None for good once an entry is gone. Dynamo may set
/// it while it makes or destroys a cache entry. Python code must not run there: another thread or a
/// finalizer could change the same cache.
void set_cache_entry(nb::handle guards, nb::handle cache_entry) {
  auto* handle = instance_in<EntryHandle>(guards.attr("entry").ptr());
  auto* call = instance_in<Call>(guards.attr("call").ptr());
  CallTable* table = table_in(guards.attr("table").ptr());
  const bool is_gone = cache_entry.is_none() || (handle && !handle->entry);
  const nb::dict fields = guards.attr("__dict__");
  fields["cache_entry"] = is_gone ? nb::none() : cache_entry;
  if (!is_gone) {
    if (call && call->plan)
      table->add(std::move(call->plan));
  } else if (handle) {
    if (table)
      table->remove(handle->entry.get());
    free_later(std::exchange(handle->entry, {}));
  }
}

} // namespace

Region* region_in(PyObject* object) { return instance_in<Region>(object); }
CallTable* table_in(PyObject* object) { return instance_in<CallTable>(object); }

void bind_calls(nb::module_& module) {
  nb::class_<Call>(module, "Call")
      .def(
          "__init__",
          [](Call* self, const EntryHandle& handle, const nb::dict& globals, nb::handle code,
             std::size_t symbols, nb::handle graph,
             const std::vector<std::pair<std::size_t, bool>>& conversions, nb::handle rest,
             std::optional<Py_ssize_t> returned_output, bool has_graph_break, bool is_fallback,
             nb::handle cross_check) {
            auto plan = std::make_shared<Plan>(Plan{handle.open(),
                                                    Ref::share(globals.ptr()),
                                                    Ref::share(code.ptr()),
                                                    symbols,
                                                    unless_none(graph),
                                                    {},
                                                    Ref::share(rest.ptr()),
                                                    returned_output,
                                                    has_graph_break,
                                                    is_fallback,
                                                    unless_none(cross_check),
                                                    {}});
            for (const auto& [index, to_tensor] : conversions)
              plan->conversions.push_back({index, to_tensor});
            new (self) Call{std::move(plan)};
          },
          "entry"_a, "globals"_a, "code"_a, "symbols"_a, "graph"_a.none(), "conversions"_a,
          "rest"_a, "returned_output"_a.none(), "has_graph_break"_a, "is_fallback"_a,
          "cross_check"_a.none());

  nb::class_<CallTable>(module, "CallTable")
      .def(nb::init())
      .def_prop_ro("is_native", &CallTable::is_native)
      .def("entrance", [](nb::handle_t<CallTable> self, nb::handle eager, nb::handle layout) {
        static PyMethodDef method{"dispatch", _PyCFunction_CAST(enter_from_dynamo), METH_FASTCALL,
                                  nullptr};
        return nb::steal(PyCFunction_New(&method, nb::make_tuple(self, eager, layout).ptr()));
      });

  nb::class_<Region>(module, "Region")
      .def(
          "__init__",
          [](Region* self, nb::handle table_of, nb::handle callback, std::size_t target_cell,
             nb::handle isolation_id, bool needs_wrapper) {
            new (self) Region({Ref::share(table_of.ptr()), unless_none(callback), target_cell,
                               Ref::share(isolation_id.ptr()), needs_wrapper});
          },
          "table_of"_a, "callback"_a = nb::none(), "target_cell"_a = 0, "isolation_id"_a = -1,
          "needs_wrapper"_a = false)
      // A copy of the wrapper is an ordinary function again.
      .def("__reduce__",
           [](const Region&) { return nb::make_tuple(nb::none().type(), nb::tuple()); })
      .def("attach", [](nb::handle_t<Region> self, nb::handle function) {
        if (!PyFunction_Check(function.ptr()))
          throw nb::type_error("only a Python function can be given a region");
        Region::attach(function.ptr(), self.ptr());
      });

  module.def("attach_to_module_call",
             [](nb::handle function) { Region::attach_to_module_call(function.ptr()); });
  module.def("set_cache_entry", set_cache_entry, "guards"_a, "cache_entry"_a.none());
  module.def("call_counts",
             [] { return std::pair(CallTable::native_calls, CallTable::fallback_calls); });
}

} // namespace guardjit::python
