#include "python.h"

#include "versions.h"

#include <guardjit/result.h>

#include <fmt/format.h>

#include <unistd.h>

#include <algorithm>
#include <vector>

namespace guardjit::python {

PyObject* import_object(const char* module, std::string_view path) {
  // This avoids `__import__`, which the running frame may have replaced or may lack.
  Ref object = Ref::steal(PyImport_ImportModuleLevel(module, nullptr, nullptr, nullptr, 0));
  if (object)
    object = Ref::share(PyImport_AddModule(module));
  for (std::string_view rest = path; object && !rest.empty();) {
    const std::string name(rest.substr(0, rest.find('.')));
    rest.remove_prefix(std::min(rest.size(), name.size() + 1));
    object = Ref::steal(PyObject_GetAttrString(object.get(), name.c_str()));
  }
  if (!object) {
    PyErr_Clear();
    throw Error(fmt::format("cannot import {} from {}", path, module));
  }
  return object.release();
}

Py_ssize_t cell_index(PyObject* function, const char* name) {
  const Ref names = checked(PyCode_GetFreevars(as<PyCodeObject>(PyFunction_GET_CODE(function))));
  const auto items = tuple_items(names.get());
  const auto found = std::ranges::find_if(items, [&](PyObject* it) { return has_text(it, name); });
  if (found == items.end())
    throw Error(std::string("a wrapper has no variable called ") + name);
  return found - items.begin();
}

namespace {

/// This is never destroyed, because the interpreter is gone when static objects are.
auto& waiting = *new std::vector<std::shared_ptr<const void>>;

} // namespace

void free_later(std::shared_ptr<const void> owner) {
  static bool is_scheduled = false;
  const auto on_main_thread = [](void*) {
    is_scheduled = false;
    free_now();
    return 0;
  };
  waiting.push_back(std::move(owner));
  is_scheduled = is_scheduled || Py_AddPendingCall(on_main_thread, nullptr) == 0;
}

void free_now() { std::exchange(waiting, {}).clear(); }

void hang_if_exiting() {
  while (is_finalizing())
    pause();
}

} // namespace guardjit::python
