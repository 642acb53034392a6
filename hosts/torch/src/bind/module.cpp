#include "bindings.h"

#include "c10/torch_framework.h"
#include "frames/starting_frames.h"

#include <nanobind/stl/string.h>

using namespace guardjit;
namespace nb = nanobind;

NB_MODULE(_C, module) {
  // Dynamo keeps guards until the process ends.
  nb::set_leak_warnings(false);
  const nb::exception<Error> error(module, "Error");
  nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
    try {
      std::rethrow_exception(thrown);
    } catch (const python::PythonError&) {
      return;
    }
  });
  python::install_torch_framework();
  python::bind_report(module);
  python::bind_builder(module);
  python::bind_entry(module);
  python::bind_launchers(module);
  python::bind_calls(module);
  python::bind_saving(module);

  module.def("move_cache", [](nb::handle code, nb::handle owner) {
    if (!PyCode_Check(code.ptr()) || !PyCode_Check(owner.ptr()))
      throw nb::type_error("expected a code object");
    python::move_cache(python::as<PyCodeObject>(code.ptr()), python::as<PyCodeObject>(owner.ptr()));
  });
  module.def("free_moved_caches", python::free_moved_caches);
  module.def("free_dropped", [](const nb::args&) {
    python::free_moved_caches();
    python::free_now();
  });
  // Unlike sys.setrecursionlimit(), this is for one thread.
  module.def("allow_recursion",
             [](int frames) { PyThreadState_Get()->py_recursion_remaining += frames; });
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
