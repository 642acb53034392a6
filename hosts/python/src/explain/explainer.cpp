#include "explainer.h"

#include "base/interruptions.h"
#include "readers/equality.h"

#include <fmt/format.h>

namespace guardjit::python {

std::string Explainer::value_text(PyObject* value) const {
  // The guard has just run the `==` of such a value, so we may as well run its repr().
  const Ref text = Ref::steal(is_plain(value) ? nullptr : PyObject_Repr(value));
  clear_error();
  return text ? text_of(text.get(), true) : identity_text(value);
}

const Explainer& plain_explainer() {
  static const auto& explainer = *new Explainer;
  return explainer;
}

std::string full_name(PyTypeObject* type) {
  PyObject* module = type->tp_dict ? PyDict_GetItemString(type->tp_dict, "__module__") : nullptr;
  const char* name = module && PyUnicode_Check(module) ? PyUnicode_AsUTF8(module) : "";
  if (!name)
    PyErr_Clear();
  return name && *name ? fmt::format("{}.{}", name, type->tp_name) : type->tp_name;
}

} // namespace guardjit::python
