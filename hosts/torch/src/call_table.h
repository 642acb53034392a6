#pragma once

#include "calls.h"
#include "entry.h"
#include "frame.h"

#include <guardjit/selector.h>

namespace guardjit::python {

/// How to run one cache entry without Dynamo's wrapper or its bytecode before the graph.
struct Plan {
  /// An input that the check does not find ready as an object.
  struct Conversion {
    std::size_t index;
    /// From a number object; else from a 64-bit integer to an int.
    bool to_tensor;
    /// Used again whenever nothing else holds it.
    Ref tensor = {};
  };

  std::shared_ptr<Entry> entry;
  Ref globals;
  /// Dynamo's own, on whose death it deletes the graph and the resume functions from the globals.
  Ref code;
  std::size_t symbols = 0;
  /// Null if there is no graph, or if `rest` fetches its inputs and calls it.
  Ref graph;
  std::vector<Conversion> conversions;
  /// Code that takes the frame's parameters, and the graph's result if `graph` is set.
  Ref rest;
  /// Set if all that `rest` does is to return this output.
  std::optional<Py_ssize_t> returned_output;
  /// Whether `rest` may start frames that Dynamo should compile.
  bool has_graph_break = false;
  /// Whether `rest` is Dynamo's own code although there is a graph.
  bool is_fallback = false;
  /// Null, or a function of the locals that must agree.
  Ref cross_check;

  std::vector<ir::SwitchPoint> switch_points;
};

/// The plans for one code object, backend and region.
class CallTable {
public:
  /// The entry that a frame selects, with its graph's inputs.
  class Choice {
  public:
    /// Of the entries that pass, the one with the fewest symbolic values, then the oldest. The
    /// Dynamo callback must be off.
    Choice(CallTable& table, Frame& frame);

    const Plan* plan() const { return plan_; }
    /// With `callback` set while code after a graph break runs. Returns a new reference.
    PyObject* run(PyObject* callback);

  private:
    bool passes(Plan& plan);
    Ref call_graph();

    struct State;
    friend CallTable;
    Frame& frame_;
    std::shared_ptr<const State> state_;
    std::optional<Holds> holds_;
    Plan* plan_ = nullptr;
    boost::container::small_vector<PyObject*, 512> inputs_;
  };

  /// Neither runs Python code.
  void add(std::shared_ptr<Plan> plan);
  void remove(const Entry* entry);
  /// Builds the decision structure now, if the entries have changed.
  bool is_native();

  /// Over all tables.
  static inline std::size_t plans_added = 0, native_calls = 0, fallback_calls = 0;

private:
  const std::shared_ptr<const Choice::State>& state();

  std::vector<std::shared_ptr<Plan>> plans_;
  std::shared_ptr<const Choice::State> state_;
};

} // namespace guardjit::python
