#pragma once

#include "reader.h"

namespace guardjit::python {

/// Recognises a library's function by where it is defined. Looking it up in its class would not do,
/// as a program may patch the class at any time.
class KnownFunction {
public:
  constexpr KnownFunction(const char* module, const char* name) : module_(module), name_(name) {}

  bool is(PyObject* object) {
    if (!is_object(object) || !PyFunction_Check(object))
      return false;
    PyObject* code = PyFunction_GET_CODE(object);
    if (!code_ && has_text(as<PyCodeObject>(code)->co_qualname, name_) &&
        PyFunction_GET_GLOBALS(object) == import_object(module_, "__dict__"))
      code_ = Py_NewRef(code);
    return code == code_;
  }

private:
  const char* module_;
  const char* name_;
  PyObject* code_ = nullptr;
};

} // namespace guardjit::python
