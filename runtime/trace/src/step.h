#pragma once

#include "var_access.h"

#include <guardjit/trace/callable.h>

// A trace is a list of steps, each of which makes one value from earlier ones. A hit runs those
// that matter in three stages, each in the order of the list: loads, numbers and draws; the graph;
// and then whatever builds, writes or prints. So every load sees the inputs as the guards did.

namespace guardjit::trace {

using StepIds = boost::container::small_vector<StepId, 3>;

/// A constant.
struct Literal {};
/// An argument by its position, or else a global.
struct Root {
  std::optional<std::size_t> position;
};
/// Access::Attr, Item, Size or Call, on an input.
struct Load {
  Access access;
  Constant key = {};

  Var operator()(Args x) const;
};
struct Arithmetic {
  ShapeOp op;

  Var operator()(Args x) const;
};
struct Call {
  std::shared_ptr<const Operator> op;

  Var operator()(Args x) const { return op->run(x); }
};
/// A new container; a weak reference to the operand; or as Kind::Static, a method bound to it.
struct Make {
  Kind kind;
  const Model* model = nullptr;
  Constant type = {};

  Var operator()(Args x) const;
};
/// The operands are the container, and the value unless it is an erasure.
struct Write {
  Edit edit;
  Constant key = {};

  Var operator()(Args x) const;
};

using Action = std::variant<Literal, Root, Load, Arithmetic, Call, Make, Write>;

/// A TensorInfo whose sizes are steps.
struct Shape {
  std::int32_t dtype;
  std::int32_t device;
  StepIds sizes;
  bool contiguous;
};

struct Step {
  Action action;
  Stage stage = Stage::Before;
  Kind kind = Kind::None;
  StepIds operands = {};
  /// What it is in the call being traced, or null if that is not known yet.
  Var value = Var::null();
  /// Of a Root or a Load.
  Source source = {};
  /// Of a number that shape guards can compute.
  std::optional<ShapeExpr> expr = {};
  std::optional<Shape> shape = {};
  /// Of a Call.
  Stack stack = {};

  std::uint64_t ticket = 0;
  /// The last epochs in which its type, its value and its shape were guarded.
  std::uint32_t type_epoch = 0;
  std::uint32_t value_epoch = 0;
  std::uint32_t shape_epoch = 0;

  template <class T>
  const T* get_if() const {
    return std::get_if<T>(&action);
  }
};

} // namespace guardjit::trace
