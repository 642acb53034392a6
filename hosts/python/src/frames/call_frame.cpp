#include "call_frame.h"

#include "base/versions.h"
#include "readers/dicts.h"

#include <algorithm>

namespace guardjit::python {

CallFrame::CallFrame(PyObject* function, PyObject* code)
    : function_(as<PyFunctionObject>(function)), code_(as<PyCodeObject>(code)),
      parameters_(parameter_count(code)), roots_(roots::kVariables + code_->co_nlocalsplus + 1) {
  PyObject* closure = variable(code_->co_nlocalsplus) = function_->func_closure;
  const int first_free = code_->co_nlocalsplus - code_->co_nfreevars;
  for (int i = 0; i < code_->co_nfreevars; ++i)
    variable(first_free + i) =
        checked_.emplace_back(Ref::share(PyCell_GET(PyTuple_GET_ITEM(closure, i)))).get();
}

void CallFrame::assign(const _PyInterpreterFrame& starting) {
  std::ranges::transform(std::span(starting.localsplus, parameters_), &variable(0), object_in);
}

bool CallFrame::bind(PyObject* self, const Arguments& arguments) {
  const auto [positional, keyword_names] = arguments;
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
  return fill_defaults(bound);
}

bool CallFrame::bind_keyword(PyObject* name, PyObject* value, PyObject* extra_keywords) {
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

bool CallFrame::fill_defaults(std::size_t first) {
  const std::size_t declared = code_->co_argcount;
  for (std::size_t i = first; i < declared + code_->co_kwonlyargcount; ++i) {
    if (variable(i))
      continue;
    PyObject* value = nullptr;
    if (PyObject* defaults = function_->func_defaults; i < declared && defaults) {
      const Py_ssize_t index = PyTuple_GET_SIZE(defaults) - Py_ssize_t(declared - i);
      value = index < 0 ? nullptr : PyTuple_GET_ITEM(defaults, index);
    } else if (i >= declared && function_->func_kwdefaults) {
      Query name(PyTuple_GET_ITEM(code_->co_localsplusnames, i));
      value = known<dict_item>(nullptr, function_->func_kwdefaults, &name);
    }
    if (!value)
      return false;
    variable(i) = own(Ref::share(value));
  }
  return true;
}

PyObject* CallFrame::locals() {
  static PyObject* const closure_name = intern(kClosureName);
  if (roots_[roots::kLocals])
    return ir::from_word<PyObject*>(roots_[roots::kLocals]);
  PyObject* dict = checked_.emplace_back(checked(PyDict_New())).get();
  const auto names = tuple_items(code_->co_localsplusnames);
  for (std::size_t i = 0; i <= names.size(); ++i)
    if (variable(i) &&
        PyDict_SetItem(dict, i < names.size() ? names[i] : closure_name, variable(i)))
      throw PythonError();
  roots_[roots::kLocals] = ir::to_word(dict);
  return dict;
}

PyObject* CallFrame::pass_to(PyObject* callable, PyObject* keywords) {
  const auto call = [&](PyObject* const* values, std::size_t positional, PyObject* names) {
    return run_python([&] { return PyObject_Vectorcall(callable, values, positional, names); });
  };
  PyObject* const* first = &variable(0);
  PyObject* const* named = first + code_->co_argcount;
  PyObject* const* rest = named + code_->co_kwonlyargcount;
  if (rest == first + parameters_)
    return call(first, code_->co_argcount | PY_VECTORCALL_ARGUMENTS_OFFSET, keywords);

  boost::container::small_vector<PyObject*, 32> values(first, named);
  if (code_->co_flags & CO_VARARGS)
    for (PyObject* surplus : tuple_items(*rest))
      values.push_back(surplus);
  const std::size_t positional = values.size();
  values.insert(values.end(), named, rest);
  PyObject* extra = code_->co_flags & CO_VARKEYWORDS ? variable(parameters_ - 1) : nullptr;
  if (!extra || PyDict_GET_SIZE(extra) == 0)
    return call(values.data(), positional, keywords);

  const Ref names = checked(PyTuple_New(code_->co_kwonlyargcount + PyDict_GET_SIZE(extra)));
  PyObject** name = &PyTuple_GET_ITEM(names.get(), 0);
  for (int i = 0; i < code_->co_kwonlyargcount; ++i)
    *name++ = Py_NewRef(PyTuple_GET_ITEM(keywords, i));
  PyObject *key = nullptr, *value = nullptr;
  for (Py_ssize_t at = 0; PyDict_Next(extra, &at, &key, &value); values.push_back(value))
    *name++ = Py_NewRef(key);
  return call(values.data(), positional, names.get());
}

PyObject* CallFrame::run(PyObject* other, PyObject* extra) {
  // The first instruction copies the cells out, so calls that nest or overlap may share the field.
  PyObject*& closure = as<PyFunctionObject>(other)->func_closure;
  Py_XSETREF(closure, Py_XNewRef(function_->func_closure));
  variable(parameters_) = extra;
  PyObject* result = call_object(other, {&variable(0), parameters_ + bool(extra)});
  Py_CLEAR(closure);
  return result;
}

} // namespace guardjit::python
