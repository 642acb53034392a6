#pragma once

#include "entry.h"

#include <nanobind/nanobind.h>

namespace guardjit::python {

namespace nb = nanobind;

/// What Python holds. Dynamo's guard objects outlive their cache entry, so it can be emptied early.
struct EntryHandle {
  static constexpr const char* kGone = "this entry has left Dynamo's cache";

  std::shared_ptr<Entry> entry;
  /// Of the frame that was compiled. Dynamo's cache entry dies with the one and holds the other.
  const PyCodeObject* code = nullptr;
  const PyObject* globals = nullptr;
  bool met_other_globals = false;

  /// A copy, as a guard may run code that drops the entry.
  std::shared_ptr<Entry> open() const { return entry ? entry : throw Error(kGone); }
};

void bind_builder(nb::module_& module);
void bind_calls(nb::module_& module);
void bind_entry(nb::module_& module);
void bind_report(nb::module_& module);

} // namespace guardjit::python
