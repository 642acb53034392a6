#include "core.h"

#include <guardjit/ir/text.h>

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

namespace guardjit::python {
namespace {

/// Benchmarks time this, so it is a bare C function.
PyObject* check_locals(PyObject* self, PyObject* locals) {
  // A guard may run code that drops the entry.
  const std::shared_ptr<Entry> entry = nb::inst_ptr<EntryHandle>(self)->entry;
  return PyBool_FromLong(entry && entry->check(locals));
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
      .def_prop_ro("check",
                   [](nb::handle_t<EntryHandle> self) {
                     static PyMethodDef method{"check", check_locals, METH_O, nullptr};
                     return nb::steal(PyCFunction_New(&method, self.ptr()));
                   })
      .def("failing_instruction",
           [](const EntryHandle& self, const nb::dict& locals, bool interpret) {
             const auto entry = self.open();
             const auto verdict = entry->check_fully(locals.ptr(), interpret);
             return verdict ? std::nullopt : std::optional(std::size_t(verdict.failed_at()));
           })
      .def("explain", [](const EntryHandle& self,
                         const nb::dict& locals) { return self.open()->explain(locals.ptr()); })
      .def("time_guards", [](const EntryHandle& self,
                             const nb::dict& locals) { self.open()->time_guards(locals.ptr()); })
      // A weak reference calls this. It runs no Python code, so no signal can cut it short.
      .def("expire", [](const EntryHandle& self, const nb::args&) { self.open()->expire(); })
      .def_prop_ro("has_expired",
                   [](const EntryHandle& self) { return self.open()->has_expired(); })
      .def_prop_ro("hits", [](const EntryHandle& self) { return self.open()->hits(); })
      .def("guards",
           [](const EntryHandle& self) {
             const auto entry = self.open();
             nb::list texts;
             for (const Guard& guard : *entry->program().guards)
               texts.append(guard.text());
             return texts;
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
