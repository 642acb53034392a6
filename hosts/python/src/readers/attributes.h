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

extern const ir::HostFunction kAttribute, kLacksAttribute, kGenericAttribute, kMethodFunction,
    kTypeOf, kTypeDict, kTypeMro;

} // namespace guardjit::python
