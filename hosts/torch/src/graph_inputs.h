#pragma once

#include "plan.h"

namespace guardjit::python {

/// The inputs of a plan's graph, as its check hands them out. At first they are borrowed, and no
/// Python code may run until they are kept or passed to the graph.
class GraphInputs {
public:
  GraphInputs();
  GraphInputs(GraphInputs&&) = default;
  ~GraphInputs();

  /// Where the check of `plan` stores them.
  PyObject** room_for(const Plan& plan);
  /// Takes a reference to each. Throws PythonError.
  void keep(const Plan& plan);
  /// Calls the graph, at most once. The Dynamo callback must be off. Null if it raised.
  Ref pass_to_graph(Plan& plan);

private:
  struct Storage {
    std::vector<PyObject*> inputs;
    std::size_t count = 0;
    bool are_boxed = false, are_kept = false;
    /// The ints and tensors that conversions gave.
    std::vector<Ref> converted;
  };

  void box_sizes(const Plan& plan);
  void convert_floats(Plan& plan);
  void replace(std::size_t index, Ref object);

  /// It is on the heap, since a model has hundreds of inputs and calls may nest deeply.
  std::unique_ptr<Storage> storage_;
  /// What the last call has finished with.
  static inline Storage* spare_ = nullptr;
};

} // namespace guardjit::python
