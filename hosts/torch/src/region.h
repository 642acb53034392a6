#pragma once

#include "call_table.h"

namespace guardjit::python {

/// The native way into one compiled function. It takes over the calls of a Python function,
/// Dynamo's wrapper, which stays what users and Dynamo see, and which serves whatever this cannot.
///
/// It refers to no object of the user's, as the garbage collector cannot see into it.
class Region {
public:
  struct Options {
    /// Gives the CallTable of a code object.
    Ref table_of;
    /// The callback for frames after a graph break. Null in a resume function, which keeps its
    /// caller's, and is its own target.
    Ref callback;
    /// Which of the wrapper's cells holds the callable that it compiles.
    std::size_t target_cell = 0;
    Ref isolation_id;
    /// Whether Dynamo's wrapper sets up something that a call needs even when nothing compiles.
    bool needs_wrapper = false;
  };

  explicit Region(Options options) : options_(std::move(options)) {}

  /// `region` is the Python object of a Region.
  static void attach(PyObject* function, PyObject* region);
  /// For `__call__` of a compiled module, whose `forward` may have a Region.
  static void attach_to_module_call(PyObject* function);

private:
  struct Call {
    std::span<PyObject* const> positional;
    PyObject* keyword_names;
  };
  /// Empty if the call was not made. Null inside if it raised.
  using Outcome = std::optional<PyObject*>;

  static PyObject* call_function(PyObject*, PyObject* const*, std::size_t, PyObject*) noexcept;
  static PyObject* call_module(PyObject*, PyObject* const*, std::size_t, PyObject*) noexcept;
  static Outcome try_call(PyObject* function, const Call& call, bool allow_graph_breaks) noexcept;

  Outcome dispatch(PyObject* function, const Call& call, bool allow_graph_breaks);
  CallTable* table_for(PyObject* code);

  Options options_;
  Ref code_, table_object_;
  CallTable* table_ = nullptr;
};

/// The C++ object inside a Python one, or null. Defined with the bindings.
Region* region_in(PyObject* object);
CallTable* table_in(PyObject* object);

} // namespace guardjit::python
