#pragma once

#include "call/vectorcall.h"
#include "call_table.h"
#include "surroundings.h"
#include "wrapper.h"

namespace guardjit::python {

/// A gate is the native way into one compiled function. It takes over the calls of Dynamo's
/// wrapper, or of a resume function. Users and Dynamo still see that Python function, and its
/// bytecode serves the calls that the gate cannot.
///
/// It refers to no object of the user's, as the garbage collector cannot see into it.
class Gate {
public:
  struct Options {
    /// Dynamo's number for the region, or -1 if it shares its entries.
    std::int64_t isolation_id = -1;
    bool fullgraph = false;
    /// Null, or what makes a ConfigPatch.
    Ref patch_config;
    /// Whether the wrapper does more around a call than we know how to.
    bool needs_wrapper = false;
  };

  explicit Gate(const Options& options);

  /// Takes over the calls of a wrapper or a resume function. Its next call makes its Gate.
  static void adopt(PyObject* function);
  /// A resume function with a closure is made anew on each call. This returns a C function that
  /// takes the closure and makes an adopted copy of `model`.
  static Ref resume_factory(PyObject* model);
  /// Adopts the wrapper of the call under way, if that is within `depth` frames.
  static void adopt_caller(std::size_t depth);
  /// For `OptimizedModule.__call__`, which leads to a wrapper.
  static void adopt_module_call(PyObject* function);

private:
  /// This is empty if the call was not made, and holds null if the call raised.
  using Outcome = std::optional<PyObject*>;

  static PyObject* call_function(PyObject*, PyObject* const*, std::size_t, PyObject*) noexcept;
  static PyObject* call_module(PyObject*, PyObject* const*, std::size_t, PyObject*) noexcept;
  static Outcome try_module(PyObject* module, const Arguments& call);
  static Outcome try_call(PyObject* function, const Arguments& call);

  Outcome enter_wrapper(PyObject* wrapper, const Arguments& call, Surroundings around);
  /// Calls `run` with the choice for a call of `target`, if there is one that we may run.
  template <class Run>
  Outcome choose(PyObject* target, const Arguments& call, PyObject* callback,
                 bool allow_graph_breaks, Run run);
  CallTable* table_for(PyObject* code, PyObject* callback);

  /// `functools.wraps` copies a function's attributes, and this gate among them. So the gate
  /// remembers the address of the function that it was made for.
  const PyObject* owner_ = nullptr;
  std::int64_t isolation_id_;
  bool fullgraph_, needs_wrapper_;
  std::optional<ConfigPatch> config_patch_;

  /// The last answer of table_for(), and the number of routes that had been added by then.
  Ref code_;
  std::shared_ptr<CallTable> table_;
  std::size_t routes_seen_ = 0;
};

/// The C++ object inside a Python one, or null. Defined with the bindings.
Gate* gate_in(PyObject* object);
std::shared_ptr<CallTable> table_in(PyObject* object);

} // namespace guardjit::python
