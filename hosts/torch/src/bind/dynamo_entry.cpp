#include "bindings.h"

#include "explain/function_log.h"
#include "explain/torch_explainer.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

namespace guardjit::python {

void bind_dynamo_entry(nb::module_& module) {
  module.def("frame_log", [](report::Line definition) {
    return FunctionLog(std::move(definition), torch_explainer());
  });
  nb::class_<DynamoEntry, EntryHandle>(module, "Entry")
      .def("has_globals", [](const DynamoEntry& self,
                             nb::handle globals) { return self.globals == globals.ptr(); })
      .def("explain",
           [](const DynamoEntry& self, const nb::dict& locals) {
             const auto entry = self.entry;
             return !entry                   ? EntryHandle::kGone
                    : self.met_other_globals ? "the function has other globals"
                                             : entry->explain(locals.ptr());
           })
      .def("fails_only_on_tensors",
           [](const DynamoEntry& self, const nb::dict& locals) {
             const auto is_of_tensors = [](const Failure& failure) {
               const auto& is = failure.guard.predicate();
               return !failure.is_missing() && (std::holds_alternative<NoAliasing>(is) ||
                                                std::holds_alternative<TensorMatch>(is) ||
                                                std::holds_alternative<ShapeGuard>(is));
             };
             const auto entry = self.entry;
             return entry && std::ranges::all_of(entry->failures(locals.ptr()), is_of_tensors);
           })
      .def("expect_globals", [](DynamoEntry& self, nb::handle code, const nb::dict& globals) {
        self.code = as<PyCodeObject>(code.ptr());
        self.globals = globals.ptr();
      });
}

} // namespace guardjit::python
