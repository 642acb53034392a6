#pragma once

#include "reader.h"

namespace guardjit::python {

/// `getattr(base, key)`. With a Watcher it also sees through Python code that only reads.
Step attribute;
/// `object.__getattribute__(base, key)`
Step generic_attribute;
/// The function behind `getattr(base, key)`, if that would bind a fresh method.
Step method_function;
/// `type(base)`, and the dict and the MRO of a class.
Step type_step, type_dict, type_mro;

/// The attribute of `type` or of a base, before any descriptor acts. With `after`, the search
/// starts past that class, as `super()` does.
PyObject* class_attribute(Watcher* watcher, PyTypeObject* type, PyObject* name,
                          PyObject* after = nullptr);

/// Returns the offset of the field that a function's attribute is, where null stands for None.
std::optional<Py_ssize_t> function_field(PyObject* name);
/// The same as kAttribute, for a Query that has such an offset as its position.
extern const ir::HostFunction kFunctionField;

extern const ir::HostFunction kAttribute, kLacksAttribute, kGenericAttribute, kMethodFunction,
    kTypeOf, kTypeDict, kTypeMro;

} // namespace guardjit::python
