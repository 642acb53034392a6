#pragma once

#include "call/vectorcall.h"
#include "readers/reader.h"

#include <boost/container/small_vector.hpp>

#include <span>

namespace guardjit::python {

/// All entries of a function number their roots alike, so that one selector can serve them all.
namespace roots {
/// This root is a dict of the variables. Only guards that are Python functions read it.
inline constexpr std::size_t kLocals = 0;
/// This root points to the array in which a check stores its outputs, such as a graph's inputs.
inline constexpr std::size_t kOutput = 1;
/// The variables start here, in the order of the code object's slots. The closure comes last.
inline constexpr std::size_t kVariables = 2;
} // namespace roots

using Roots = boost::container::small_vector<ir::Word, 32>;

/// What the closure is called among a frame's variables. Guards on cells start there.
inline constexpr const char* kClosureName = "<closure>";
/// A variable of this name holds the globals. An entry that reads them there does not keep them
/// alive.
inline constexpr const char* kGlobalsName = "<globals>";

/// The variables of a call that is about to start, without an interpreter frame.
class CallFrame {
public:
  /// `code` is that of `function`. Both must outlive the frame.
  CallFrame(PyObject* function, PyObject* code);
  CallFrame(const CallFrame&) = delete;

  /// Binds a vectorcall's arguments as the function would, after `self` if that is not null.
  /// Returns false where the call would raise.
  bool bind(PyObject* self, const Arguments& arguments);
  /// Takes the arguments of a frame that is starting.
  void assign(const _PyInterpreterFrame& starting);

  ir::Word* roots() { return roots_.data(); }
  PyObject* globals() const { return function_->func_globals; }
  /// Makes the dict at roots::kLocals, if need be. Throws PythonError.
  PyObject* locals();
  /// Drops the references that only checks need, so that a cell's contents die when they are
  /// replaced.
  void end_checks() { checked_.clear(); }

  /// Calls `callable` with the bound arguments, defaults included. Only those that must have a
  /// keyword get one. `keywords` is a tuple of the keyword-only parameters, or null if it is empty.
  PyObject* pass_to(PyObject* callable, PyObject* keywords);
  /// Calls a function that takes each parameter by position, and then `extra` unless that is null.
  /// It is lent this frame's closure.
  PyObject* run(PyObject* other, PyObject* extra);

private:
  PyObject*& variable(std::size_t index) {
    return reinterpret_cast<PyObject*&>(roots_[roots::kVariables + index]);
  }
  /// Keeps alive a parameter that the caller does not hold, such as the tuple for `*args`.
  PyObject* own(Ref object) { return owned_.emplace_back(std::move(object)).get(); }
  bool bind_keyword(PyObject* name, PyObject* value, PyObject* extra_keywords);
  bool fill_defaults(std::size_t first);

  PyFunctionObject* function_;
  PyCodeObject* code_;
  std::size_t parameters_;
  Roots roots_;
  boost::container::small_vector<Ref, 4> owned_;
  /// These keep alive what checks read, since a guard may run code that drops every other
  /// reference.
  boost::container::small_vector<Ref, 6> checked_;
};

} // namespace guardjit::python
