#pragma once

#include "dicts.h"

#include <guardjit/result.h>

namespace guardjit::python {

/// A module's global that every call reads, so it must be cheap.
class ModuleGlobal {
public:
  /// Throws Error if there is none.
  ModuleGlobal(const char* module, const char* name)
      : module_(module), dict_(import_object(module, "__dict__")), name_(intern(name)) {
    get();
  }

  PyObject* get() {
    PyObject* value = hot_dict_item(dict_, name_);
    if (!value)
      throw_missing();
    return value;
  }

  /// The key is there already, so this allocates nothing and cannot fail.
  void set(PyObject* value) { PyDict_SetItem(dict_, name_.key, value); }

private:
  /// Out of line, so that get() is small enough to be inlined.
  [[noreturn, gnu::noinline]] void throw_missing() const {
    throw Error(std::string(module_) + " has no " + text_of(name_.key, true));
  }

  const char* module_;
  PyObject* dict_;
  Query name_;
};

} // namespace guardjit::python
