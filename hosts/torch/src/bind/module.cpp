#include "bindings.h"

#include "c10/fields.h"
#include "c10/torch_framework.h"
#include "frames/starting_frames.h"

using namespace guardjit;
namespace nb = nanobind;

NB_MODULE(_C, module) {
  nb::module_::import_("guardjit._core");
  python::bind_dynamo_entry(module);
  python::bind_torch_builder(module);
  python::bind_launchers(module);
  python::bind_calls(module);
  python::bind_saving(module);

  module.def("read_field", [](nb::handle tensor, const char* name) {
    return python::read_field(tensor.ptr(), name);
  });
  module.def("install_framework", python::install_torch_framework);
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
}
