#pragma once

#include "call/vectorcall.h"
#include "readers/reader.h"

#include <boost/container/small_vector.hpp>

#include <span>

namespace guardjit::python {

/// The roots of every program of one function, so that its entries can share a decision structure.
namespace roots {
/// The locals as a dict, which only Dynamo's own lambdas read.
inline constexpr std::size_t kLocals = 0;
/// Where the graph's inputs go.
inline constexpr std::size_t kOutput = 1;
/// Then the variables, in the order of the code object's own slots, and last the closure.
inline constexpr std::size_t kVariables = 2;
} // namespace roots

using Roots = boost::container::small_vector<ir::Word, 32>;

/// What the closure is called among a frame's variables. Guards on cells start there.
inline constexpr const char* kClosureName = "<closure>";

/// The variables of a call that is about to start, without an interpreter frame.
class CallFrame {
public:
  /// `code` is that of `function`. Both must outlive the frame.
  CallFrame(PyObject* function, PyObject* code);
  CallFrame(const CallFrame&) = delete;

  /// Binds a vectorcall's arguments as the function would, after `self` if that is not null.
  /// Returns false where the call would raise.
  bool bind(PyObject* self, const Arguments& arguments);
  /// Takes one value per parameter.
  void assign(PyObject* const* values);

  ir::Word* roots() { return roots_.data(); }
  PyObject* globals() const { return function_->func_globals; }
  /// Makes the dict at roots::kLocals, if need be. Throws PythonError.
  PyObject* locals();
  /// Lets go of what only checks read, so that a cell's contents die when they are replaced.
  void end_checks() { checked_.clear(); }

  /// Calls a function that takes each parameter by position, and then `extra` unless that is null.
  /// It is lent this frame's closure.
  PyObject* run(PyObject* other, PyObject* extra);

private:
  PyObject*& variable(std::size_t index) {
    return reinterpret_cast<PyObject*&>(roots_[roots::kVariables + index]);
  }
  /// For a parameter that the caller does not hold.
  PyObject* own(Ref object) { return owned_.emplace_back(std::move(object)).get(); }
  bool bind_keyword(PyObject* name, PyObject* value, PyObject* extra_keywords);
  bool fill_defaults(std::size_t first);

  PyFunctionObject* function_;
  PyCodeObject* code_;
  std::size_t parameters_;
  Roots roots_;
  boost::container::small_vector<Ref, 4> owned_;
  /// What only checks read. A guard may run code that drops any other reference to it.
  boost::container::small_vector<Ref, 6> checked_;
};

} // namespace guardjit::python
