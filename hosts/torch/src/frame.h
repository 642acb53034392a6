#pragma once

#include "reader.h"

#include <boost/container/small_vector.hpp>

#include <span>

namespace guardjit::python {

/// The roots of every program of one function, so that its entries can share a decision structure.
namespace roots {
/// The locals as a dict, which only Dynamo's own lambdas read.
inline constexpr std::size_t kLocals = 0;
/// Where the graph's inputs go.
inline constexpr std::size_t kOutput = 1;
/// Then the variables, in the order of the code object's own slots.
inline constexpr std::size_t kVariables = 2;
} // namespace roots

using Roots = boost::container::small_vector<ir::Word, 32>;

/// The variables of a call that is about to start, without an interpreter frame.
class Frame {
public:
  /// `closure` is null or a tuple of cells. All three must outlive the frame.
  Frame(PyCodeObject* code, PyObject* globals, PyObject* closure);
  Frame(const Frame&) = delete;

  /// Binds a vectorcall's arguments as `function` would, after `self` if that is not null.
  /// Returns false where the call would raise.
  bool bind(PyFunctionObject* function, PyObject* self, std::span<PyObject* const> positional,
            PyObject* keyword_names);
  /// Takes one value per parameter.
  void assign(PyObject* const* values);

  ir::Word* roots() { return roots_.data(); }
  PyObject* globals() const { return globals_; }
  /// Makes the dict at roots::kLocals, if need be. Null if out of memory.
  PyObject* locals();

  /// Runs other code with this frame's globals and closure. It takes each parameter by position,
  /// then `extra` if that is not null.
  PyObject* run(PyObject* code, PyObject* extra);

private:
  PyObject*& variable(std::size_t index) {
    return reinterpret_cast<PyObject*&>(roots_[roots::kVariables + index]);
  }
  /// For what the caller does not hold: a guard may run code that drops it.
  PyObject* own(Ref object) { return owned_.emplace_back(std::move(object)).get(); }
  bool bind_keyword(PyObject* name, PyObject* value, PyObject* extra_keywords);
  bool fill_defaults(PyFunctionObject* function, std::size_t first);

  PyCodeObject* code_;
  PyObject* globals_;
  PyObject* closure_;
  std::size_t parameters_;
  Roots roots_;
  boost::container::small_vector<Ref, 8> owned_;
};

} // namespace guardjit::python
