// What a CodeCache is made of, and what Dynamo's caches share with it.

#include "core.h"

#include "call/kernel_table.h"

#include <guardjit/dispatch/compile_lock.h>
#include <guardjit/store.h>

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

namespace guardjit::python {
namespace {

/// The variables of a call, or None if the call would raise. The last of the values have the names.
nb::object bound_variables(PyObject* function, PyObject* names, PyObject* values) {
  const Ref code = Ref::share(PyFunction_GET_CODE(function));
  CallFrame frame(function, code.get());
  const auto positional = tuple_items(values).first(Py_SIZE(values) - Py_SIZE(names));
  return frame.bind(nullptr, {positional, names}) ? nb::borrow(frame.locals()) : nb::none();
}

void lock_without_gil(CompileLock& lock) {
  PyThreadState* thread = PyEval_SaveThread();
  lock.lock();
  run_python([&] { PyEval_RestoreThread(thread); });
}

void bind_store(nb::module_& module) {
  namespace fs = std::filesystem;
  nb::class_<Store>(module, "Store")
      .def(
          "__init__",
          [](Store* self, const fs::path& folder, std::string build,
             std::optional<std::uint64_t> max_bytes) {
            Store::Options options{std::move(build)};
            options.max_bytes = max_bytes.value_or(options.max_bytes);
            new (self) Store(folder, std::move(options));
          },
          nb::arg(), nb::arg(), nb::arg().none())
      .def("find", &Store::find)
      .def("read",
           [](const Store& self, const fs::path& file, std::string_view key) {
             const std::optional<std::string> contents = self.read(file, key).value();
             return contents ? std::optional(bytes_of(*contents)) : std::nullopt;
           })
      .def_static("touch", &Store::touch)
      .def("write", [](Store& self, std::string_view key, std::string_view label,
                       const nb::bytes& contents) {
        return self.write(key, label, view_of(contents)).value();
      });
}

} // namespace

void bind_caches(nb::module_& module) {
  bind_store(module);
  nb::class_<CompileLock>(module, "CompileLock")
      .def(nb::init())
      .def("__enter__", lock_without_gil)
      .def("__exit__", [](CompileLock& self, const nb::args&) { self.unlock(); });

  module.attr("KernelTable") = nb::handle(as_object(kernel_table_type()));
  module.def("add_kernel", [](nb::handle table, const EntryHandle& handle, Ref kernel) {
    add_kernel(table.ptr(), handle.open(), std::move(kernel));
  });
  module.def("remove_kernel", [](nb::handle table, const EntryHandle& handle) {
    remove_kernel(table.ptr(), handle.entry.get());
  });
  module.def("is_choice_native", [](nb::handle table) { return is_choice_native(table.ptr()); });

  module.attr("CLOSURE") = kClosureName;
  module.attr("GLOBALS") = kGlobalsName;
  module.def("bind", [](nb::handle function, const nb::tuple& names, const nb::tuple& values) {
    if (!PyFunction_Check(function.ptr()))
      throw nb::type_error("expected a Python function");
    return bound_variables(function.ptr(), names.ptr(), values.ptr());
  });
}

} // namespace guardjit::python
