#include "frame.h"

#include "dicts.h"

#include <algorithm>

namespace guardjit::python {

Frame::Frame(PyCodeObject* code, PyObject* globals, PyObject* closure)
    : code_(code), globals_(globals), closure_(closure),
      parameters_(code->co_argcount + code->co_kwonlyargcount + bool(code->co_flags & CO_VARARGS) +
                  bool(code->co_flags & CO_VARKEYWORDS)),
      roots_(roots::kVariables + code->co_nlocalsplus + 1) {
  const int first_free = code->co_nlocalsplus - code->co_nfreevars;
  for (int i = 0; i < code->co_nfreevars; ++i)
    variable(first_free + i) = own(Ref::share(PyCell_GET(PyTuple_GET_ITEM(closure, i))));
}

void Frame::assign(PyObject* const* values) { std::copy_n(values, parameters_, &variable(0)); }

bool Frame::bind(PyFunctionObject* function, PyObject* self, std::span<PyObject* const> positional,
                 PyObject* keyword_names) {
  const std::size_t declared = code_->co_argcount;
  std::size_t bound = 0;
  if (self && declared != 0)
    variable(bound++) = std::exchange(self, nullptr);
  const std::size_t taken = std::min(positional.size(), declared - bound);
  for (std::size_t i = 0; i < taken; ++i)
    variable(bound++) = positional[i];

  std::size_t next = declared + code_->co_kwonlyargcount;
  const auto surplus = positional.subspan(taken);
  if (code_->co_flags & CO_VARARGS) {
    PyObject* tuple = own(Ref::steal(PyTuple_New(std::ssize(surplus) + bool(self))));
    if (!tuple)
      return false;
    PyObject** items = &PyTuple_GET_ITEM(tuple, 0);
    if (self)
      *items++ = Py_NewRef(self);
    std::ranges::transform(surplus, items, [](PyObject* item) { return Py_NewRef(item); });
    variable(next++) = tuple;
  } else if (self || !surplus.empty()) {
    return false;
  }

  PyObject* extra_keywords = nullptr;
  if (code_->co_flags & CO_VARKEYWORDS) {
    extra_keywords = variable(next) = own(Ref::steal(PyDict_New()));
    if (!extra_keywords)
      return false;
  }
  PyObject* const* values = positional.data() + positional.size();
  for (Py_ssize_t i = 0; keyword_names && i < PyTuple_GET_SIZE(keyword_names); ++i)
    if (!bind_keyword(PyTuple_GET_ITEM(keyword_names, i), values[i], extra_keywords))
      return false;
  return fill_defaults(function, bound);
}

bool Frame::bind_keyword(PyObject* name, PyObject* value, PyObject* extra_keywords) {
  if (!PyUnicode_CheckExact(name))
    return false;
  PyObject** names = &PyTuple_GET_ITEM(code_->co_localsplusnames, 0);
  PyObject** first = names + code_->co_posonlyargcount;
  PyObject** last = names + code_->co_argcount + code_->co_kwonlyargcount;
  // A parameter's name is always interned, so an interned keyword can only match by address.
  PyObject** found = PyUnicode_CHECK_INTERNED(name)
                         ? std::find(first, last, name)
                         : std::find_if(first, last, [&](PyObject* parameter) {
                             return PyUnicode_Compare(parameter, name) == 0;
                           });
  if (found != last)
    return !std::exchange(variable(found - names), value);
  return extra_keywords && PyDict_SetItem(extra_keywords, name, value) == 0;
}

bool Frame::fill_defaults(PyFunctionObject* function, std::size_t first) {
  const std::size_t declared = code_->co_argcount;
  for (std::size_t i = first; i < declared + code_->co_kwonlyargcount; ++i) {
    if (variable(i))
      continue;
    PyObject* value = nullptr;
    if (PyObject* defaults = function->func_defaults; i < declared && defaults) {
      const Py_ssize_t index = PyTuple_GET_SIZE(defaults) - Py_ssize_t(declared - i);
      value = index < 0 ? nullptr : PyTuple_GET_ITEM(defaults, index);
    } else if (i >= declared && function->func_kwdefaults) {
      Site name(PyTuple_GET_ITEM(code_->co_localsplusnames, i));
      value = known<dict_item>(nullptr, function->func_kwdefaults, &name);
    }
    if (!value)
      return false;
    variable(i) = own(Ref::share(value));
  }
  return true;
}

PyObject* Frame::locals() {
  if (roots_[roots::kLocals])
    return ir::from_word<PyObject*>(roots_[roots::kLocals]);
  PyObject* dict = own(Ref::steal(PyDict_New()));
  for (int i = 0; dict && i < code_->co_nlocalsplus; ++i)
    if (variable(i) &&
        PyDict_SetItem(dict, PyTuple_GET_ITEM(code_->co_localsplusnames, i), variable(i)))
      dict = nullptr;
  PyErr_Clear();
  roots_[roots::kLocals] = ir::to_word(dict);
  return dict;
}

PyObject* Frame::run(PyObject* code, PyObject* extra) {
  // Made anew each time: a function that was kept would keep the closure alive.
  const Ref function = Ref::steal(PyFunction_New(code, globals_));
  if (!function)
    return nullptr;
  as<PyFunctionObject>(function.get())->func_closure = Py_XNewRef(closure_);
  variable(parameters_) = extra;
  return call_object(function.get(), {&variable(0), parameters_ + bool(extra)});
}

} // namespace guardjit::python
