#pragma once

#include <Python.h>

#include <memory>
#include <span>
#include <string>
#include <utility>

// Everything in this host runs with the GIL held, destructors included.

namespace guardjit::python {

/// An owned reference. A plain PyObject* is always borrowed.
class Ref {
public:
  Ref() = default;
  static Ref steal(PyObject* object) { return Ref(object); }
  static Ref share(PyObject* object) { return Ref(Py_XNewRef(object)); }
  Ref(const Ref& other) : object_(Py_XNewRef(other.object_)) {}
  Ref(Ref&& other) noexcept : object_(other.release()) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() { Py_XDECREF(object_); }

  PyObject* get() const { return object_; }
  PyObject* release() { return std::exchange(object_, nullptr); }
  explicit operator bool() const { return object_ != nullptr; }

private:
  explicit Ref(PyObject* object) : object_(object) {}
  PyObject* object_ = nullptr;
};

template <class T>
T* as(PyObject* object) {
  return reinterpret_cast<T*>(object);
}
template <class T>
PyObject* as_object(T* object) {
  return reinterpret_cast<PyObject*>(object);
}

/// Says that a Python exception is set.
struct PythonError {};

/// Takes a new reference. Throws PythonError if it is null.
inline Ref checked(PyObject* object) { return object ? Ref::steal(object) : throw PythonError(); }

/// Wraps the body of a function that CPython calls. If `call` throws, this sets a Python exception
/// and returns null.
template <class Call>
auto without_throwing(Call call) noexcept -> decltype(call()) {
  try {
    return call();
  } catch (const PythonError&) {
    return nullptr;
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
    return nullptr;
  }
}

inline std::span<PyObject* const> tuple_items(PyObject* tuple) {
  return {as<PyTupleObject>(tuple)->ob_item, std::size_t(PyTuple_GET_SIZE(tuple))};
}

/// Returns the items of a list or a tuple.
inline std::span<PyObject*> sequence_items(PyObject* sequence) {
  return {PySequence_Fast_ITEMS(sequence), std::size_t(Py_SIZE(sequence))};
}

/// Counts `*args` and `**kwargs` as one each.
inline std::size_t parameter_count(PyObject* code) {
  const auto* fields = as<PyCodeObject>(code);
  return fields->co_argcount + fields->co_kwonlyargcount + bool(fields->co_flags & CO_VARARGS) +
         bool(fields->co_flags & CO_VARKEYWORDS);
}

/// Finds a free variable in a function's closure. Throws Error if there is none of this name.
Py_ssize_t cell_index(PyObject* function, const char* name);

/// Returns None for an empty cell.
inline PyObject* cell_contents(PyObject* function, Py_ssize_t index) {
  PyObject* contents = PyCell_GET(PyTuple_GET_ITEM(PyFunction_GET_CLOSURE(function), index));
  return contents ? contents : Py_None;
}

/// An interned string that is never freed, for use in a static.
inline PyObject* intern(const char* text) { return PyUnicode_InternFromString(text); }

/// Whether `object` is a str with these ASCII characters.
inline bool has_text(PyObject* object, const char* text) {
  return PyUnicode_Check(object) && PyUnicode_CompareWithASCIIString(object, text) == 0;
}

/// Finds an object such as ("os", "path.join") and keeps it for good. Throws Error if it is
/// missing.
PyObject* import_object(const char* module, std::string_view path);

/// Drops `owner` when the main thread next runs Python code. Dropping it here could run finalizers.
void free_later(std::shared_ptr<const void> owner);
/// Drops at once what free_later() holds. Other threads need this, as the main one may be blocked.
void free_now();

/// Stops this thread for good if the interpreter is exiting.
void hang_if_exiting();

/// Calls what runs Python code. Before 3.13.8, CPython ends a daemon thread at exit by unwinding
/// its stack, which neither generated code nor a reference without the GIL would survive.
template <class Call>
auto run_python(Call call) {
  try {
    return call();
  } catch (...) {
    hang_if_exiting();
    throw;
  }
}

inline PyObject* call_object(PyObject* callable, std::span<PyObject* const> arguments) {
  return run_python(
      [&] { return PyObject_Vectorcall(callable, arguments.data(), arguments.size(), nullptr); });
}

} // namespace guardjit::python
