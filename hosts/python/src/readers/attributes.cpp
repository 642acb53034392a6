#include "attributes.h"

#include "dicts.h"
#include "evaluator.h"
#include "framework.h"
#include "sequences.h"
#include "shortcuts.h"

namespace guardjit::python {
namespace {

bool is_immutable(PyTypeObject* type) { return PyType_HasFeature(type, Py_TPFLAGS_IMMUTABLETYPE); }

/// Reads a C slot of a class. CPython rewrites the slot when a special method is assigned.
template <class T>
T slot(Watcher* watcher, PyTypeObject* type, const T& field) {
  return is_immutable(type) ? field : mutable_field(watcher, type, field);
}

PyObject* or_none(PyObject* object) { return object ? object : Py_None; }

/// Code objects never change, but make some of their attributes on demand.
PyObject* code_attribute(Watcher* watcher, PyObject* descriptor, PyObject* code) {
  const Ref value = Ref::steal(Py_TYPE(descriptor)->tp_descr_get(descriptor, code, nullptr));
  PyErr_Clear();
  if (value && watcher) {
    watcher->keep(code);
    watcher->keep(value.get());
  }
  return value && Py_REFCNT(value.get()) > 1 ? value.get() : kUnknown;
}

/// CPython interns the name of each descriptor, so these can be compared with it by address.
struct GetterNames {
  PyObject* annotations = intern("__annotations__");
  PyObject* code = intern("__code__");
  PyObject* defaults = intern("__defaults__");
  PyObject* kwdefaults = intern("__kwdefaults__");
  PyObject* name = intern("__name__");
  PyObject* qualname = intern("__qualname__");
  PyObject* dict = intern("__dict__");
  PyObject* type = intern("__class__");
  PyObject* mro = intern("__mro__");
  PyObject* varnames = intern("co_varnames");
  PyObject* cellvars = intern("co_cellvars");
  PyObject* freevars = intern("co_freevars");
};

const GetterNames& getter_names() {
  static const GetterNames names;
  return names;
}

/// The getters of builtin types whose answer is a field.
PyObject* builtin_getter(Watcher* watcher, PyGetSetDescrObject* getter, PyObject* object) {
  const PyTypeObject* owner = PyDescr_TYPE(getter);
  const GetterNames& names = getter_names();
  const auto is = [&](const PyObject* name) { return PyDescr_NAME(getter) == name; };
  const auto field = [&](PyObject* const& at) { return mutable_field(watcher, object, at); };

  if (owner == &PyFunction_Type) {
    const auto* function = as<PyFunctionObject>(object);
    // Until they are first asked for, annotations are null or a tuple.
    if (is(names.annotations)) {
      PyObject* annotations = field(function->func_annotations);
      return annotations && PyDict_Check(annotations) ? annotations : kUnknown;
    }
    return is(names.code)         ? field(function->func_code)
           : is(names.defaults)   ? or_none(field(function->func_defaults))
           : is(names.kwdefaults) ? or_none(field(function->func_kwdefaults))
           : is(names.name)       ? field(function->func_name)
           : is(names.qualname)   ? field(function->func_qualname)
           : is(names.dict)       ? instance_dict(watcher, object, nullptr)
                                  : kUnknown;
  }
  if (owner == &PyCell_Type) {
    PyObject* contents = field(as<PyCellObject>(object)->ob_ref);
    return contents ? contents : kUnknown;
  }
  if (owner == &PyBaseObject_Type && is(names.type))
    return type_step(watcher, object, nullptr);
  if (owner == &PyType_Type) {
    if (is(names.mro))
      return type_mro(watcher, object, nullptr);
    if (!PyType_HasFeature(as<PyTypeObject>(object), Py_TPFLAGS_HEAPTYPE))
      return kUnknown;
    const auto* type = as<PyHeapTypeObject>(object);
    return is(names.name)       ? field(type->ht_name)
           : is(names.qualname) ? field(type->ht_qualname)
                                : kUnknown;
  }
  if (owner == &PyCode_Type && (is(names.varnames) || is(names.cellvars) || is(names.freevars)))
    return code_attribute(watcher, as_object(getter), object);
  if (is(names.dict) && owner->tp_flags & Py_TPFLAGS_MANAGED_DICT && !PyType_Check(object))
    return instance_dict(watcher, object, nullptr);
  return framework->read_getter(watcher, *getter, object);
}

PyObject* member(Watcher* watcher, const PyMemberDef& definition, PyObject* object) {
  if (definition.type != Py_T_OBJECT_EX && definition.type != _Py_T_OBJECT)
    return kUnknown;
  const auto& field = *reinterpret_cast<PyObject**>(as<char>(object) + definition.offset);
  const bool is_fixed = PyFunction_Check(object) || PyMethod_Check(object);
  PyObject* value = is_fixed && definition.flags & Py_READONLY
                        ? fixed_field(watcher, object, field)
                        : mutable_field(watcher, object, field);
  return definition.type == _Py_T_OBJECT ? or_none(value) : value;
}

PyObject* own_member(Watcher* watcher, PyObject* object, PyObject* name) {
  Query query(name);
  return generic_attribute(watcher, object, &query);
}

/// `descriptor.__get__(object, ...)`, where a null object means access on the class.
PyObject* bind(Watcher* watcher, PyObject* descriptor, PyObject* object) {
  static PyObject* const func = intern("__func__");
  static PyObject* const fget = intern("fget");
  static PyObject* const field_type = import_object("_collections", "_tuplegetter");

  const PyTypeObject* kind = Py_TYPE(descriptor);
  if (kind == &PyStaticMethod_Type)
    return own_member(watcher, descriptor, func);
  if (!object) {
    const bool gives_itself = kind == &PyFunction_Type || kind == &PyProperty_Type ||
                              kind == &PyMethodDescr_Type || kind == &PyWrapperDescr_Type ||
                              kind == &PyGetSetDescr_Type || kind == &PyMemberDescr_Type;
    return gives_itself ? descriptor : kUnknown;
  }
  if (kind == &PyGetSetDescr_Type || kind == &PyMemberDescr_Type) {
    if (!PyObject_TypeCheck(object, PyDescr_TYPE(descriptor)))
      return kUnknown;
    if (kind == &PyMemberDescr_Type && PyCode_Check(object))
      return code_attribute(watcher, descriptor, object);
    return kind == &PyGetSetDescr_Type
               ? builtin_getter(watcher, as<PyGetSetDescrObject>(descriptor), object)
               : member(watcher, *as<PyMemberDescrObject>(descriptor)->d_member, object);
  }
  if (as_object(Py_TYPE(descriptor)) == field_type) {
    // This is a field of a named tuple.
    if (!watcher && PyTuple_Check(object)) {
      const Ref item = Ref::steal(kind->tp_descr_get(descriptor, object, nullptr));
      if (!item)
        PyErr_Clear();
      return item ? item.get() : kUnknown;
    }
    // A watcher needs its index. That is private, but `__reduce__` returns it.
    const Ref reduced = Ref::steal(PyObject_CallMethod(descriptor, "__reduce__", nullptr));
    if (!reduced) {
      PyErr_Clear();
      return kUnknown;
    }
    Query query(PyTuple_GET_ITEM(PyTuple_GET_ITEM(reduced.get(), 1), 0));
    PyObject* item = PyTuple_Check(object) ? stored_item(watcher, object, &query) : nullptr;
    return item ? item : kUnknown;
  }
  if (kind == &PyProperty_Type && watcher)
    return evaluate(*watcher, own_member(watcher, descriptor, fget), {object});
  return kUnknown;
}

/// Looks a name up in a class, and caches the answer in the query. As in CPython's own cache, the
/// answer holds while the class keeps its version tag, which a write to it or to a base changes.
PyObject* remembered(PyTypeObject* type, Query* query) {
  if (!type->tp_version_tag || query->type_version != type->tp_version_tag) {
    query->offered = _PyType_Lookup(type, query->key);
    query->type_version = type->tp_version_tag;
    if (type->tp_version_tag && !query->offered && type->tp_getattro == PyObject_GenericGetAttr &&
        query->shared.table && query->shared.table == SharedKeys::table_of(type))
      query->plain_version = type->tp_version_tag;
  }
  return query->offered;
}

/// The attribute that a class or one of its bases has under a name, before any descriptor acts.
struct Offer {
  PyObject* value;
  bool is_descriptor = false;
  /// Whether it is a data descriptor, which wins over an attribute of the instance.
  bool comes_first = false;

  Offer(Watcher* watcher, PyTypeObject* type, Query* query)
      : value(watcher ? class_attribute(watcher, type, query->key) : remembered(type, query)) {
    if (!is_object(value)) {
      comes_first = value == kUnknown;
      return;
    }
    PyTypeObject* kind = type_of(watcher, value);
    is_descriptor = slot(watcher, kind, kind->tp_descr_get) != nullptr;
    comes_first = is_descriptor && slot(watcher, kind, kind->tp_descr_set);
  }

  PyObject* bound_to(Watcher* watcher, PyObject* object) const {
    return is_descriptor ? bind(watcher, value, object) : value;
  }
};

PyObject* attribute_of_class(Watcher* watcher, PyObject* base, Query* query) {
  const Offer meta(watcher, type_of(watcher, base), query);
  if (meta.comes_first)
    return meta.bound_to(watcher, base);
  const Offer own(watcher, as<PyTypeObject>(base), query);
  return own.value ? own.bound_to(watcher, nullptr) : meta.bound_to(watcher, base);
}

PyObject* attribute_of_module(Watcher* watcher, PyObject* base, Query* query) {
  static Query hook(intern("__getattr__"));
  if (PyObject* value = generic_attribute(watcher, base, query))
    return value;
  return instance_item(watcher, base, &hook) ? kUnknown : nullptr;
}

/// A bound method shows its function's attributes.
PyObject* attribute_of_method(Watcher* watcher, PyObject* base, Query* query) {
  const Offer offer(watcher, &PyMethod_Type, query);
  if (offer.value)
    return offer.bound_to(watcher, base);
  return attribute(watcher, fixed_field(watcher, base, as<PyMethodObject>(base)->im_func), query);
}

/// The reader that does what a C implementation of `__getattribute__` does, if there is one.
Step* reader_for(getattrofunc getattribute) {
  return getattribute == PyObject_GenericGetAttr     ? generic_attribute
         : getattribute == PyModule_Type.tp_getattro ? attribute_of_module
         : getattribute == PyType_Type.tp_getattro   ? attribute_of_class
         : getattribute == PyMethod_Type.tp_getattro ? attribute_of_method
                                                     : nullptr;
}

/// Returns a class's `__getattribute__`. If that only wraps a C function which we have a reader
/// for, it returns that reader too.
std::pair<PyObject*, Step*> getattribute_of(Watcher* watcher, PyTypeObject* type) {
  static PyObject* const name = intern("__getattribute__");
  PyObject* method = class_attribute(watcher, type, name);
  if (!is_object(method) || !Py_IS_TYPE(method, &PyWrapperDescr_Type))
    return {method, nullptr};
  const auto wrapped = reinterpret_cast<getattrofunc>(as<PyWrapperDescrObject>(method)->d_wrapped);
  return {method, PyType_IsSubtype(type, PyDescr_TYPE(method)) ? reader_for(wrapped) : nullptr};
}

} // namespace

PyObject* class_attribute(Watcher* watcher, PyTypeObject* type, PyObject* name, PyObject* after) {
  if (!watcher && !after)
    return _PyType_Lookup(type, name);
  PyObject* mro = type_mro(watcher, as_object(type), nullptr);
  Query position = Query::at(0), key(name);
  for (; PyObject* base = stored_item(watcher, mro, &position); ++position.position) {
    if (after) {
      after = base == after ? nullptr : after;
      continue;
    }
    const bool is_fixed = is_immutable(as<PyTypeObject>(base));
    PyObject* dict = type_dict(is_fixed ? nullptr : watcher, base, nullptr);
    if (PyObject* value = dict_item(is_fixed ? nullptr : watcher, dict, &key)) {
      if (watcher)
        watcher->anchor(value);
      return value;
    }
  }
  return after ? kUnknown : nullptr;
}

PyObject* generic_attribute(Watcher* watcher, PyObject* base, Query* query) {
  const Offer offer(watcher, type_of(watcher, base), query);
  if (!offer.comes_first)
    if (PyObject* own = instance_item(watcher, base, query))
      return own;
  return offer.bound_to(watcher, base);
}

PyObject* attribute(Watcher* watcher, PyObject* base, Query* query) {
  static PyObject* const fallback_name = intern("__getattr__");
  PyTypeObject* type = type_of(watcher, base);
  if (Step* read = reader_for(slot(watcher, type, type->tp_getattro)))
    return read(watcher, base, query);
  if (is_immutable(type))
    return kUnknown;

  const auto call = [&](PyObject* method) {
    return watcher ? evaluate(*watcher, method, {base, query->key}) : kUnknown;
  };
  const auto [getattribute, read] = getattribute_of(watcher, type);
  if (PyObject* value = read ? read(watcher, base, query) : call(getattribute))
    return value;
  PyObject* fallback = class_attribute(watcher, type, fallback_name);
  // A watcher must learn what the code reads, so it steps through even one that we know.
  if (!fallback ||
      (!watcher && read == generic_attribute && framework->finds_nothing(fallback, base, query)))
    return nullptr;
  return call(fallback);
}

PyObject* method_function(Watcher* watcher, PyObject* base, Query* query) {
  static PyObject* const func = intern("__func__");
  PyTypeObject* type = type_of(watcher, base);
  Step* read = reader_for(slot(watcher, type, type->tp_getattro));
  if (!read && !is_immutable(type))
    read = getattribute_of(watcher, type).second;

  PyObject* found = kUnknown;
  if (read == generic_attribute && !instance_item(watcher, base, query))
    found = class_attribute(watcher, type, query->key);
  else if (read == attribute_of_class && !class_attribute(watcher, type, query->key))
    found = class_attribute(watcher, as<PyTypeObject>(base), query->key);
  if (!is_object(found))
    return kUnknown;
  if (Py_IS_TYPE(found, &PyClassMethod_Type))
    found = own_member(watcher, found, func);
  else if (read == attribute_of_class)
    return kUnknown;
  return is_object(found) && type_of(watcher, found) == &PyFunction_Type ? found : kUnknown;
}

std::optional<Py_ssize_t> function_field(PyObject* name) {
  constexpr std::pair<const char*, Py_ssize_t> kFields[] = {
      {"__code__", offsetof(PyFunctionObject, func_code)},
      {"__globals__", offsetof(PyFunctionObject, func_globals)},
      {"__closure__", offsetof(PyFunctionObject, func_closure)},
      {"__defaults__", offsetof(PyFunctionObject, func_defaults)},
      {"__kwdefaults__", offsetof(PyFunctionObject, func_kwdefaults)}};
  for (const auto& [text, offset] : kFields)
    if (has_text(name, text))
      return offset;
  return std::nullopt;
}

PyObject* type_step(Watcher* watcher, PyObject* base, Query*) {
  return as_object(type_of(watcher, base));
}

PyObject* type_dict(Watcher* watcher, PyObject* base, Query*) {
  if (!PyType_FastSubclass(type_of(watcher, base), Py_TPFLAGS_TYPE_SUBCLASS))
    return nullptr;
  // A builtin type has no tp_dict, as the interpreter keeps its dict.
  PyObject* dict = fixed_field(watcher, base, as<PyTypeObject>(base)->tp_dict);
  return dict ? dict : Ref::steal(PyType_GetDict(as<PyTypeObject>(base))).get();
}

PyObject* type_mro(Watcher* watcher, PyObject* base, Query*) {
  if (!PyType_FastSubclass(type_of(watcher, base), Py_TPFLAGS_TYPE_SUBCLASS))
    return nullptr;
  auto* type = as<PyTypeObject>(base);
  if (watcher && !PyType_HasFeature(type, Py_TPFLAGS_HEAPTYPE))
    watcher->anchor(type->tp_mro);
  else
    mutable_field(watcher, type, type->tp_mro);
  return type->tp_mro;
}

namespace {

/// Keeps a step from seeing through Python code when it is given a watcher. The full check has no
/// watcher and fails on such code, and a fast path must not pass where the full check fails.
template <Step* step>
PyObject* without_code(Watcher* watcher, PyObject* base, Query* query) {
  return watcher && step(nullptr, base, query) == kUnknown ? kUnknown : step(watcher, base, query);
}

/// Whether only the instance itself could have the attribute, as the last lookup has shown.
bool is_own_or_absent(PyObject* base, const Query* query) {
  const PyTypeObject* type = Py_TYPE(base);
  return type->tp_getattro == PyObject_GenericGetAttr && type->tp_version_tag &&
         query->type_version == type->tp_version_tag && !query->offered;
}

PyObject* own_attribute(PyObject* base, Query* query) {
  return is_own_or_absent(base, query) ? known<instance_item>(nullptr, base, query)
                                       : in_general<known<attribute>>(base, query);
}

bool lacks_attribute(PyObject* base, Query* query) {
  return is_own_or_absent(base, query) ? !instance_item(nullptr, base, query)
                                       : in_general<absent<attribute>>(base, query);
}

} // namespace

using ir::HostFunction;
constexpr HostFunction kAttribute =
    reader<known<without_code<attribute>>, own_attribute>("attribute", shortcuts::attribute);
constexpr HostFunction kFunctionField = reader<known<without_code<attribute>>, own_attribute>(
    "function_field", shortcuts::function_field);
constexpr HostFunction kLacksAttribute = reader<absent<without_code<attribute>>, lacks_attribute>(
    "lacks_attribute", shortcuts::lacks_attribute);
constexpr HostFunction kGenericAttribute =
    reader<known<without_code<generic_attribute>>>("generic_attribute");
constexpr HostFunction kMethodFunction = reader<known<method_function>>("method_function");
constexpr HostFunction kTypeOf = reader<type_step>("type_of", shortcuts::type_of);
constexpr HostFunction kTypeDict = reader<type_dict>("type_dict");
constexpr HostFunction kTypeMro = reader<type_mro>("type_mro");

} // namespace guardjit::python
