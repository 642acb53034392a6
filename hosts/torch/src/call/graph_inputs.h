#pragma once

#include "route.h"

namespace guardjit::python {

/// The inputs of a route's graph, as its check hands them out. At first they are borrowed, and no
/// Python code may run until they are kept or passed to the graph.
class GraphInputs {
public:
  GraphInputs();
  GraphInputs(GraphInputs&&) = default;
  ~GraphInputs();

  /// Where the check of `route` stores them.
  PyObject** room_for(const Route& route);
  /// Takes a reference to each. Throws PythonError.
  void keep(const Route& route);
  /// Calls the graph, at most once. The Dynamo callback must be off. Null if it raised.
  Ref pass_to_graph(Route& route);

private:
  struct Storage {
    std::vector<PyObject*> inputs;
    std::size_t count = 0;
    bool are_boxed = false, are_kept = false;
    /// The ints and tensors that conversions gave.
    std::vector<Ref> converted;
  };

  void box_sizes(const Route& route);
  void convert_floats(Route& route);
  void replace(std::size_t index, Ref object);

  /// It is on the heap, since a model has hundreds of inputs and calls may nest deeply.
  std::unique_ptr<Storage> storage_;
  /// What the last call has finished with.
  static inline Storage* spare_ = nullptr;
};

} // namespace guardjit::python
