#pragma once

#include "base/python.h"

#include <algorithm>
#include <vector>

// Generated code is the function that Inductor or `aot_eager` makes of a graph. It takes a list of
// inputs, which it empties, and returns a sequence of outputs.

namespace guardjit::python {

/// Says whether PyTorch's wrappers around generated code would do only their usual steps. They do
/// more under a profiler, compiled autograd or a debugging aid, and a mode would see their calls.
bool may_skip_wrappers();

/// Has may_skip_wrappers() look at Inductor's debugging aid too. That is slow to import, so this
/// waits for Inductor's first graph. Throws Error if the aid is gone.
void expect_inductor();

/// These count the runs of AOTAutograd's graphs, forward and backward, on the call path.
inline std::size_t direct_calls = 0, wrapped_calls = 0;

/// Fills a list or a tuple that has just been made.
inline Ref filled(PyObject* sequence, std::span<PyObject* const> items) {
  Ref owned = checked(sequence);
  std::ranges::transform(items, sequence_items(sequence).begin(),
                         [](PyObject* item) { return Py_NewRef(item); });
  return owned;
}
inline Ref new_list(std::span<PyObject* const> items) {
  return filled(PyList_New(std::ssize(items)), items);
}
inline Ref new_tuple(std::span<PyObject* const> items) {
  return filled(PyTuple_New(std::ssize(items)), items);
}

/// Returns a list or a tuple of at least `count` outputs. Throws PythonError.
Ref call_generated(PyObject* function, const Ref& inputs, bool without_autocast, std::size_t count);

/// Calls the tensor's own `detach`. Throws PythonError.
Ref detached(PyObject* tensor);

/// The dimensions of one tensor that have symbolic sizes. AOTAutograd notes them on the tensor, so
/// that the graph which takes it next is compiled for any size there.
struct DynamicDims {
  std::size_t index;
  /// A set of ints.
  Ref dims;

  void note_on(std::span<PyObject*> tensors) const;
};

} // namespace guardjit::python
