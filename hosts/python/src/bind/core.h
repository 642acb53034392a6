#pragma once

#include "handles.h"

// The parts of the module `guardjit._core`.

namespace guardjit::python {

void bind_builder(nb::module_& module);
void bind_caches(nb::module_& module);
void bind_entry(nb::module_& module);
void bind_report(nb::module_& module);
void bind_sources(nb::module_& module);

} // namespace guardjit::python
