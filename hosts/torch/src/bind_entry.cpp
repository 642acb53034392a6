#include "bindings.h"

#include "ambient.h"
#include "starting_frames.h"

#include <guardjit/ir/text.h>

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

namespace guardjit::python {
namespace {

/// Called by Dynamo for every frame, so it is a bare C function.
template <bool is_lookup>
PyObject* check_locals(PyObject* self, PyObject* locals) {
  EntryHandle& handle = *nb::inst_ptr<EntryHandle>(self);
  // A guard may run code that drops the entry.
  const std::shared_ptr<Entry> entry = handle.entry;
  if (!entry)
    Py_RETURN_FALSE;
  // Dynamo keeps entries by code object, which functions with other globals may share.
  const PyObject* globals = handle.code ? globals_of_starting_frame(handle.code) : nullptr;
  handle.met_other_globals = globals && globals != handle.globals;
  // Dynamo holds a lock on the entry meanwhile, so a nested lookup of it would never return.
  std::optional<CompilingOff> nested_calls;
  if (entry->takes_holds())
    nested_calls.emplace();
  const bool passed = !handle.met_other_globals && entry->check(locals);
  if (is_lookup)
    entry->count_lookup(passed);
  return PyBool_FromLong(passed);
}

template <bool is_lookup>
nb::object checker_of(nb::handle_t<EntryHandle> self) {
  static PyMethodDef method{"check", check_locals<is_lookup>, METH_O, nullptr};
  return nb::steal(PyCFunction_New(&method, self.ptr()));
}

std::string listing(const ir::Program& program, const std::string& stage) {
  if (stage == "ir")
    return ir::print(program, true);
  if (stage != "llvm" && stage != "asm")
    throw nb::value_error(("the stage must be 'ir', 'llvm' or 'asm', not '" + stage + "'").c_str());
  return orc::listing(program.code, stage == "asm" ? orc::Listing::Assembly : orc::Listing::Llvm)
      .value();
}

} // namespace

void bind_entry(nb::module_& module) {
  nb::class_<EntryHandle>(module, "Entry")
      .def_prop_ro("check", checker_of<false>)
      // The same, counted as part of a call.
      .def_prop_ro("look_up", checker_of<true>)
      .def("has_globals", [](const EntryHandle& self,
                             nb::handle globals) { return self.globals == globals.ptr(); })
      .def("failing_instruction",
           [](const EntryHandle& self, const nb::dict& locals, bool interpret) {
             const auto entry = self.open();
             const auto verdict = entry->check_fully(locals.ptr(), interpret);
             return verdict ? std::nullopt : std::optional(std::size_t(verdict.failed_at()));
           })
      .def("explain",
           [](const EntryHandle& self, const nb::dict& locals) {
             const auto entry = self.entry;
             return !entry                   ? EntryHandle::kGone
                    : self.met_other_globals ? "the function has other globals"
                                             : entry->explain(locals.ptr());
           })
      .def("time_guards", [](const EntryHandle& self,
                             const nb::dict& locals) { self.open()->time_guards(locals.ptr()); })
      .def("expect_globals",
           [](EntryHandle& self, nb::handle code, const nb::dict& globals) {
             self.code = as<PyCodeObject>(code.ptr());
             self.globals = globals.ptr();
           })
      .def("listing",
           [](const EntryHandle& self, const std::string& stage) {
             const auto entry = self.open();
             std::string text = listing(entry->program(), stage);
             for (const auto& path : entry->checker().fast_paths())
               text += "; fast path\n" + listing(path->program(), stage);
             return text;
           })
      .def_prop_ro(
          "is_native",
          [](const EntryHandle& self) { return self.entry && self.entry->checker().is_native(); })
      .def_prop_ro("fast_paths",
                   [](const EntryHandle& self) {
                     return self.entry ? self.entry->checker().fast_paths().size() : 0;
                   })
      // The same guards, with nothing learnt yet.
      .def("__copy__", [](const EntryHandle& self) { return EntryHandle{self.open()->copy()}; });
}

} // namespace guardjit::python
