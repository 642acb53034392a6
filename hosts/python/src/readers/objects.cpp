#include "objects.h"

#include "equality.h"

#include <fmt/format.h>

#include <algorithm>

namespace guardjit::python {
namespace {

/// The object must be plain, which limits the depth of the recursion.
bool has_builtin_repr(PyObject* object) {
  if (PyType_Check(object))
    return Py_TYPE(object)->tp_repr == PyType_Type.tp_repr;
  if (PyType_HasFeature(Py_TYPE(object), Py_TPFLAGS_HEAPTYPE) || PyCell_Check(object))
    return false;
  if (!PyTuple_Check(object) && !PyList_Check(object) && !PyAnySet_Check(object))
    return true;
  const Ref items = Ref::steal(PySequence_Fast(object, ""));
  return items &&
         std::all_of(PySequence_Fast_ITEMS(items.get()),
                     PySequence_Fast_ITEMS(items.get()) + PySequence_Fast_GET_SIZE(items.get()),
                     has_builtin_repr);
}

} // namespace

std::string text_of(PyObject* object, bool is_name) {
  constexpr Py_ssize_t kLongest = 1000;
  if (PyType_Check(object))
    return as<PyTypeObject>(object)->tp_name;
  if (PyFunction_Check(object))
    return text_of(as<PyFunctionObject>(object)->func_name, true);
  // The repr of anything else may be huge, or run code with effects.
  if (!is_plain(object) || !has_builtin_repr(object))
    return fmt::format("<{} object>", Py_TYPE(object)->tp_name);
  Ref text = Ref::share(object);
  if (!is_name)
    text = Ref::steal(PyObject_Repr(text.get()));
  if (text)
    text = Ref::steal(PyUnicode_Substring(text.get(), 0, kLongest));
  if (const char* utf8 = text ? PyUnicode_AsUTF8(text.get()) : nullptr)
    return utf8;
  PyErr_Clear();
  return "<unprintable>";
}

std::string identity_text(PyObject* object) {
  static auto* const enumeration = as<PyTypeObject>(import_object("enum", "Enum"));
  if (PyFunction_Check(object))
    object = as<PyFunctionObject>(object)->func_code;
  if (PyCode_Check(object)) {
    const auto* code = as<PyCodeObject>(object);
    const std::string file = text_of(code->co_filename, true);
    return fmt::format("{} ({}:{})", text_of(code->co_name, true), file.substr(file.rfind('/') + 1),
                       code->co_firstlineno);
  }
  if (PyCFunction_Check(object))
    return as<PyCFunctionObject>(object)->m_ml->ml_name;
  const Ref name = Ref::steal(
      PyObject_TypeCheck(object, enumeration) ? PyObject_GetAttrString(object, "_name_") : nullptr);
  PyErr_Clear();
  if (name && PyUnicode_Check(name.get()))
    return fmt::format("{}.{}", Py_TYPE(object)->tp_name, text_of(name.get(), true));
  return text_of(object);
}

} // namespace guardjit::python
