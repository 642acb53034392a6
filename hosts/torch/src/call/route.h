#pragma once

#include "launch/launcher.h"
#include "lowering/entry.h"

#include <guardjit/ir/switch_points.h>

#include <variant>

namespace guardjit::python {

/// How to run one cache entry without Dynamo's wrapper or its bytecode before the graph.
struct Route {
  /// An input that must be converted, because the check finds it in another form.
  struct Conversion {
    std::size_t index;
    /// If set, a Python number becomes a tensor. Otherwise a 64-bit integer becomes an int.
    bool to_tensor;
    /// The last call's tensor is used again if nothing else holds it.
    Ref tensor = {};
  };

  std::shared_ptr<Entry> entry;
  Ref globals;
  /// How many symbols it has, and whether all of its keys are pinned. An entry that follows a key
  /// serves the calls of the older one that does not, which then need not be tried first.
  std::pair<std::size_t, bool> rank;
  /// What Dynamo's cache holds: its own code, edited to take a handoff if `function` is set.
  Ref code;
  /// What a native call runs. It takes each parameter by position, and then, if `graph` is set, a
  /// list that holds the graph's outputs. It borrows the closure of each call. Null if only
  /// Dynamo's evaluator may run the entry.
  Ref function;
  /// Whether the code may start frames that Dynamo should compile.
  bool has_graph_break = false;
  /// Whether the code has a graph and must fetch the inputs itself.
  bool fetches_inputs = false;

  /// Null if there is no graph, or if the code must call it.
  Ref graph;
  /// Whether the graph has AOTAutograd's wrappers around its generated code.
  bool is_aot_graph = false;
  /// If set, it runs that code without the wrappers.
  std::optional<Launcher> launcher;
  std::vector<Conversion> conversions;
  /// Null, or the device whose current stream is stored before the graph runs.
  Ref stream_device;
  /// Set if all that the code does after the graph is to return an output, or a tuple of outputs.
  using Returned = std::variant<Py_ssize_t, std::vector<Py_ssize_t>>;
  std::optional<Returned> returned;

  /// Null, or a function of the locals that must agree with the check.
  Ref cross_check;
  std::vector<ir::SwitchPoint> switch_points;

  const ir::Program& program() const { return entry->program(); }
};

} // namespace guardjit::python
