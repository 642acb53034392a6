#include "core.h"

#include "base/interruptions.h"

#include <nanobind/stl/string.h>

using namespace guardjit;
namespace nb = nanobind;

NB_MODULE(_core, module) {
  // Caches keep their guards until the process ends.
  nb::set_leak_warnings(false);
  const nb::exception<Error> error(module, "Error");
  nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
    try {
      std::rethrow_exception(thrown);
    } catch (const python::PythonError&) {
      return;
    }
  });
  python::bind_report(module);
  python::bind_sources(module);
  python::bind_entry(module);
  python::bind_builder(module);
  python::bind_caches(module);

  module.def("is_interruption",
             [](nb::handle error) { return python::is_interruption(error.ptr()); });
  module.def("wait", orc::wait, nb::call_guard<nb::gil_scoped_release>());
  module.def("set_orc_enabled", orc::set_enabled);
  module.def("orc_stats", [] {
    const orc::Stats stats = orc::stats();
    nb::dict out;
    out["orc_compiled"] = stats.compiled;
    out["orc_shared"] = stats.shared;
    out["orc_live"] = stats.live;
    out["orc_failed"] = stats.failed;
    out["orc_seconds"] = stats.compile_time.count();
    out["orc_last_error"] = stats.last_error;
    return out;
  });
}
