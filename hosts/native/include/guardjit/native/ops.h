#pragma once

#include <guardjit/native/var.h>

// Operations on tensors. Each is one node, whose target is "native." and its name, and whose
// arguments are as listed here, with no dimension or index negative. Var's own operators give the
// rest of ops.def. A result is a new, contiguous tensor unless it is said to be a view. Operands
// that do not fit throw Error.

namespace guardjit::native {

/// By the name without "native.". Throws Error if there is none.
const Var& find_op(const std::string& name);

namespace detail {
/// A number gives a float.
Var elementwise(const char* name, const Located& x);
} // namespace detail

#define ELEMENTWISE(name, operands, type, result)
#define NAMED(name, operands, type, result)                                                        \
  inline Var name(const Located& x) { return detail::elementwise(#name, x); }
#include <guardjit/native/ops.def>

/// The condition is a bool or a tensor of them.
Var where(const Located& condition, const Var& a, const Var& b);

// Over one dimension, or with none over all. Floats are summed in order, as doubles.
Var sum(const Located& x, std::optional<std::int64_t> dim = {}, bool keep_dim = false);
Var mean(const Located& x, std::optional<std::int64_t> dim = {}, bool keep_dim = false);
Var amax(const Located& x, std::optional<std::int64_t> dim = {}, bool keep_dim = false);
Var amin(const Located& x, std::optional<std::int64_t> dim = {}, bool keep_dim = false);

/// Of two matrices. Each product is added in order, in the dtype of the result.
Var matmul(const Located& a, const Var& b);

/// A view of the indices from `start` up to `stop`, which none puts at the end.
Var slice(const Located& x, std::int64_t dim, const Var& start, const Var& stop = {});
/// A view.
Var transpose(const Located& x, std::int64_t first = 0, std::int64_t second = 1);
Var clone(const Located& x);
/// In a node, a dtype is its name, and each size is an argument.
Var cast(const Located& x, DType dtype);
Var reshape(const Located& x, const std::vector<Var>& sizes);
Var full(DType dtype, const Located& value, const std::vector<Var>& sizes);
/// Writes a tensor or a number to the memory of `to`, as if it were first copied elsewhere.
void assign(const Located& to, const Var& from);

DType dtype_of(const Located& x);
/// The number in a tensor of one element. It breaks the graph.
Var item(const Located& x);

} // namespace guardjit::native
