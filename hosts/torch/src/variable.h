#pragma once

#include "dicts.h"

#include <guardjit/result.h>

namespace guardjit::python {

/// A module's global that every call reads, so it must be cheap.
class Variable {
public:
  /// Throws Error if there is none.
  Variable(const char* module, const char* name)
      : dict_(import_object(module, "__dict__")), name_(intern(name)) {
    get();
  }

  PyObject* get() {
    PyObject* value = hot_dict_item(dict_, name_);
    return value ? value : throw Error("PyTorch has no " + text_of(name_.key, true));
  }

  /// The key is there already, so this allocates nothing and cannot fail.
  void set(PyObject* value) { PyDict_SetItem(dict_, name_.key, value); }

private:
  PyObject* dict_;
  Site name_;
};

} // namespace guardjit::python
