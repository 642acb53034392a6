#pragma once

#include "calls.h"
#include "frame.h"
#include "graph_inputs.h"

#include <guardjit/selector.h>

namespace guardjit::python {

/// The plans for one code object, backend and isolated region.
class CallTable {
public:
  /// The entry that a frame selects, with its graph's inputs. The Dynamo callback must be off.
  class Choice {
  public:
    /// Of the entries that pass, the one with the fewest symbolic values, then the oldest. With
    /// `only`, the choice is that entry or none: Dynamo's lookup asks one entry at a time.
    Choice(CallTable& table, Frame& frame, const Entry* only = nullptr);

    const Plan* plan() const { return plan_ ? plan_->get() : nullptr; }
    /// Runs the frame, with `callback` set after a graph break. Returns a new reference.
    PyObject* run(PyObject* callback);
    /// Leaves the frame to be run by Dynamo's evaluator. `locals` is the dict of its lookup.
    void hand_off(PyObject* locals);

  private:
    bool passes(const Plan& plan);

    struct State;
    friend CallTable;
    Frame& frame_;
    std::shared_ptr<const State> state_;
    std::optional<Holds> holds_;
    GraphInputs inputs_;
    const std::shared_ptr<Plan>* plan_ = nullptr;
  };

  /// Neither runs Python code.
  void add(std::shared_ptr<Plan> plan);
  void remove(const Entry* entry);
  bool is_empty() const { return plans_.empty(); }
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
