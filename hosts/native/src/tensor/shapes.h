#pragma once

#include "kernels.h"

#include <guardjit/native/var.h>
#include <guardjit/result.h>
#include <guardjit/trace/callable.h>

#include <boost/container/static_vector.hpp>

// These rules give the dtype and sizes of each operator's result. Each serves two types of Size:
// with integers it checks an eager call, and with Vars each branch that it takes adds a guard.

namespace guardjit::native::shapes {

using trace::Args;

template <class Size>
struct Shape {
  DType dtype;
  boost::container::static_vector<Size, TensorView::kMaxRank> sizes = {};
  bool contiguous = true;
  /// A plain number takes the dtype of a tensor beside it, unless it is a float and that is not.
  bool is_number = false;
};

[[noreturn]] void refuse(std::string_view expected, std::string_view found);
[[noreturn]] void refuse_sizes(std::string_view expected, const Var& a, const Var& b);
void require_count(Args x, std::size_t least, std::size_t most);
DType dtype_named(const Var& name);
std::size_t dimension(const Var& dim, std::size_t rank);

template <class Size>
Size integer(const Var& value) {
  if (value.kind() != trace::Kind::Int)
    refuse("an integer", to_string(value.kind()));
  if constexpr (std::same_as<Size, Var>)
    return value;
  else
    return value.as_int();
}

template <class Size>
Shape<Size> tensor(const Var& value) {
  if (value.kind() != trace::Kind::Tensor)
    refuse("a tensor", to_string(value.kind()));
  Shape<Size> shape;
  std::int32_t device = 0;
  if constexpr (std::same_as<Size, Var>) {
    const trace::TensorInfo info = info_of(value);
    shape = {DType(info.dtype), {info.sizes.begin(), info.sizes.end()}, info.contiguous};
    device = info.device;
  } else {
    const TensorView& view = value.as<Value>().as_tensor();
    shape = {view.dtype, {view.sizes.begin(), view.sizes.begin() + view.rank}};
    device = view.device;
  }
  kernels::require_supported(shape.dtype);
  if (device != 0)
    refuse("a tensor on device 0", "device " + std::to_string(device));
  return shape;
}

inline DType dtype_of_number(trace::Kind kind) {
  return kind == trace::Kind::Float ? DType::Float64
         : kind == trace::Kind::Int ? DType::Int64
                                    : DType::Bool;
}

/// A tensor or a number.
template <class Size>
Shape<Size> operand(const Var& value) {
  if (const trace::Kind kind = value.kind(); is_number(kind))
    return {dtype_of_number(kind), {}, true, true};
  return tensor<Size>(value);
}

/// The type that arithmetic on some operands takes place in.
class Promotion {
public:
  template <class Size>
  void add(const Shape<Size>& shape) {
    if (shape.dtype == DType::Float32)
      has_float32_ = true;
    else if (shape.dtype == DType::Float64)
      (shape.is_number ? has_float_number_ : has_float64_) = true;
  }
  DType type(bool needs_float = false) const {
    return has_float32_ && !has_float64_                      ? DType::Float32
           : has_float64_ || has_float_number_ || needs_float ? DType::Float64
                                                              : DType::Int64;
  }

private:
  bool has_float32_ = false;
  bool has_float64_ = false;
  bool has_float_number_ = false;
};

/// Says whether a size is known to be 1, without adding a guard.
inline bool is_always_one(std::int64_t size) { return size == 1; }
bool is_always_one(const Var& size);

template <class Size>
void broadcast(Shape<Size>& result, const Shape<Size>& other) {
  if (other.sizes.size() > result.sizes.size())
    result.sizes.insert(result.sizes.begin(), other.sizes.size() - result.sizes.size(), Size(1));
  for (std::size_t back = 1; back <= other.sizes.size(); ++back) {
    Size& size = result.sizes[result.sizes.size() - back];
    const Size& next = other.sizes[other.sizes.size() - back];
    if (is_always_one(size))
      size = next;
    else if (is_always_one(next) || size == next || next == 1)
      continue;
    else if (size == 1)
      size = next;
    else
      refuse_sizes("sizes that broadcast", size, next);
  }
}

/// Also returns the type that the arithmetic is done in, which a comparison's result lacks.
template <class Size>
std::pair<Shape<Size>, DType> elementwise(const kernels::Elementwise& op, Args x) {
  require_count(x, op.operands, op.operands);
  Shape<Size> result = {};
  Promotion promotion;
  for (const Var& value : x) {
    const Shape<Size> shape = operand<Size>(value);
    if (op.operands == 3 && &value == x.data() && shape.dtype != DType::Bool)
      refuse("a condition of bool", to_string(shape.dtype));
    promotion.add(shape);
    broadcast(result, shape);
  }
  const DType type = promotion.type(op.typing == kernels::Typing::Float);
  result.dtype = op.typing == kernels::Typing::Compare ? DType::Bool : type;
  return {std::move(result), type};
}

template <class Size>
Shape<Size> reduction(kernels::Reduction kind, Args x) {
  require_count(x, 3, 3);
  const Shape<Size> from = tensor<Size>(x[0]);
  Promotion promotion;
  promotion.add(from);
  Shape<Size> result = {promotion.type(kind == kernels::Reduction::Mean)};
  for (std::size_t dim = 0; dim < from.sizes.size(); ++dim) {
    if (!x[1].is_none() && dim != dimension(x[1], from.sizes.size()))
      result.sizes.push_back(from.sizes[dim]);
    else if (kind >= kernels::Reduction::Max && from.sizes[dim] == 0)
      refuse("elements to compare", "a size of 0");
    else if (x[2])
      result.sizes.emplace_back(1);
  }
  if (from.sizes.empty() && !x[1].is_none())
    dimension(x[1], 0);
  return result;
}

template <class Size>
Shape<Size> matmul(Args x) {
  require_count(x, 2, 2);
  const Shape<Size> a = tensor<Size>(x[0]), b = tensor<Size>(x[1]);
  if (a.sizes.size() != 2 || b.sizes.size() != 2)
    refuse_sizes("two tensors of rank 2", a.sizes.size(), b.sizes.size());
  if (!(a.sizes[1] == b.sizes[0]))
    refuse_sizes("equal inner sizes", a.sizes[1], b.sizes[0]);
  Promotion promotion;
  promotion.add(a);
  promotion.add(b);
  return {promotion.type(), {a.sizes[0], b.sizes[1]}};
}

template <class Size>
Shape<Size> slice(Args x) {
  require_count(x, 4, 4);
  Shape<Size> result = tensor<Size>(x[0]);
  const std::size_t dim = dimension(x[1], result.sizes.size());
  const Size start = integer<Size>(x[2]), stop = integer<Size>(x[3]);
  if (start < 0 || start > stop)
    refuse_sizes("a start between 0 and the stop", start, stop);
  if (stop > result.sizes[dim])
    refuse_sizes("a stop within the size", stop, result.sizes[dim]);
  result.sizes[dim] = stop - start;
  result.contiguous &= dim == 0;
  return result;
}

template <class Size>
Shape<Size> transpose(Args x) {
  require_count(x, 3, 3);
  Shape<Size> result = tensor<Size>(x[0]);
  const std::size_t first = dimension(x[1], result.sizes.size());
  std::swap(result.sizes[first], result.sizes[dimension(x[2], result.sizes.size())]);
  result.contiguous = false;
  return result;
}

/// This is also the rule for clone, which names no dtype.
template <class Size>
Shape<Size> cast(Args x) {
  require_count(x, 1, 2);
  const Shape<Size> from = tensor<Size>(x[0]);
  return {x.size() == 2 ? dtype_named(x[1]) : from.dtype, from.sizes};
}

template <class Size>
Shape<Size> with_sizes(DType dtype, Args sizes) {
  if (sizes.size() > TensorView::kMaxRank)
    refuse("at most 8 dimensions", std::to_string(sizes.size()));
  Shape<Size> result = {dtype};
  for (const Var& size : sizes)
    if (result.sizes.emplace_back(integer<Size>(size)) < 0)
      refuse("a size of 0 or more", std::to_string(size.as_int()));
  return result;
}

template <class Size>
Shape<Size> reshape(Args x) {
  require_count(x, 1, SIZE_MAX);
  const Shape<Size> from = tensor<Size>(x[0]);
  Shape<Size> result = with_sizes<Size>(from.dtype, x.subspan(1));
  const auto count = [](const Shape<Size>& shape) {
    Var product = 1;
    for (const Size& size : shape.sizes)
      product *= size;
    return product;
  };
  if (!(count(from) == count(result)))
    refuse_sizes("as many elements as before", count(from), count(result));
  return result;
}

template <class Size>
Shape<Size> full(Args x) {
  require_count(x, 2, SIZE_MAX);
  if (!is_number(x[1].kind()))
    refuse("a number", to_string(x[1].kind()));
  return with_sizes<Size>(dtype_named(x[0]), x.subspan(2));
}

template <class Size>
void assign(Args x) {
  require_count(x, 2, 2);
  const Shape<Size> to = tensor<Size>(x[0]), from = operand<Size>(x[1]);
  if (from.sizes.size() > to.sizes.size())
    refuse_sizes("a source of no higher rank", to.sizes.size(), from.sizes.size());
  for (std::size_t back = 1; back <= from.sizes.size(); ++back) {
    const Size& size = to.sizes[to.sizes.size() - back];
    const Size& given = from.sizes[from.sizes.size() - back];
    if (!(is_always_one(given) || size == given || given == 1))
      refuse_sizes("a source that broadcasts to the destination", size, given);
  }
}

} // namespace guardjit::native::shapes
