#pragma once

#include "frames/call_frame.h"
#include "graph_inputs.h"
#include "readers/running.h"

#include <guardjit/ranked_table.h>

namespace guardjit::python {

/// The routes for one code object, backend and isolated region.
class CallTable {
public:
  /// The entry that a frame selects, with its graph's inputs. The Dynamo callback must be off.
  class Choice {
  public:
    /// Takes the best entry that passes. With `only`, the choice is that entry or none: Dynamo's
    /// lookup asks one entry at a time.
    Choice(CallTable& table, CallFrame& frame, const Entry* only = nullptr);

    const Route* route() const { return route_ ? route_->get() : nullptr; }
    /// Runs the frame, with `callback` set after a graph break. Returns a new reference.
    PyObject* run(PyObject* callback);
    /// Leaves the frame to be run by Dynamo's evaluator. `locals` is the dict of its lookup.
    void hand_off(PyObject* locals);

  private:
    bool passes(const Route& route);

    struct State;
    friend CallTable;
    CallFrame& frame_;
    std::shared_ptr<const State> state_;
    std::optional<Holds> holds_;
    GraphInputs inputs_;
    const std::shared_ptr<Route>* route_ = nullptr;
  };

  /// Neither of these runs Python code, so Dynamo may call them while it changes its cache.
  void add(std::shared_ptr<Route> route);
  void remove(const Entry* entry);
  bool is_empty() const { return routes_.empty(); }
  /// Builds the decision structure now, if the entries have changed.
  bool is_native() { return table().is_native(); }
  const RankedTable<Route>& table();

  /// These count over all tables.
  static inline std::size_t routes_added = 0, native_calls = 0, fallback_calls = 0;

private:
  const std::shared_ptr<const Choice::State>& state();

  std::vector<std::shared_ptr<Route>> routes_;
  std::shared_ptr<const Choice::State> state_;
};

} // namespace guardjit::python
