// Elementwise loops see only contiguous runs of one type. An operand that is strided, broadcast or
// of another type is gathered into a buffer first, a run at a time.

#include "kernels.h"

#include <guardjit/result.h>

#include <cmath>
#include <limits>

namespace guardjit::native::kernels {
namespace {

using Int = std::int64_t;

constexpr Int kRun = 512;
constexpr std::size_t kMaxOperands = 3;

template <class T>
constexpr DType kDType = std::same_as<T, float>    ? DType::Float32
                         : std::same_as<T, double> ? DType::Float64
                         : std::same_as<T, Int>    ? DType::Int64
                                                   : DType::Bool;

/// Makes an integer unsigned, so that arithmetic on it wraps.
template <class T>
auto wrap(T value) {
  return std::conditional_t<std::integral<T>, std::uint64_t, T>(value);
}
template <class T>
T negate(T value) {
  return T(-wrap(value));
}
template <class T>
T magnitude(T value) {
  if constexpr (std::integral<T>)
    return value < 0 ? negate(value) : value;
  else
    return std::abs(value);
}

template <class To, class From>
To cast(From value) {
  if constexpr (std::same_as<To, std::uint8_t> || std::same_as<From, std::uint8_t>)
    return To(value != 0);
  else if constexpr (std::same_as<To, Int> && std::floating_point<From>)
    return std::abs(value) < 0x1p63 ? Int(value) : std::numeric_limits<Int>::min();
  else
    return To(value);
}

template <class T, Typing kTyping, std::size_t kOperands, class Op>
void loop(const void* const* operands, void* result, Int count) {
  if constexpr (kTyping != Typing::Float || std::floating_point<T>) {
    using Result = std::conditional_t<kTyping == Typing::Compare, std::uint8_t, T>;
    const auto* a = static_cast<const T*>(operands[0]);
    const auto* b = static_cast<const T*>(operands[kOperands / 2]);
    const auto* c = static_cast<const T*>(operands[kOperands - 1]);
    auto* __restrict out = static_cast<Result*>(result);
    for (Int i = 0; i < count; ++i)
      out[i] = Result(Op()(a[i], b[i], c[i]));
  }
}

template <Typing kTyping, std::size_t kOperands, class Op>
constexpr Elementwise row(const char* name, Op) {
  return {name,
          kOperands,
          kTyping,
          {loop<Int, kTyping, kOperands, Op>, loop<float, kTyping, kOperands, Op>,
           loop<double, kTyping, kOperands, Op>}};
}

constexpr Elementwise kTable[] = {
#define ELEMENTWISE(name, operands, type, result)                                                  \
  row<Typing::type, operands>(                                                                     \
      #name, [](auto a, [[maybe_unused]] auto b, [[maybe_unused]] auto c) { return result; }),
#include <guardjit/native/ops.def>
};

/// Elements of one row of a tensor.
struct Run {
  std::byte* data;
  DType dtype;
  /// In bytes.
  Int stride;
};

void transfer(const Run& to, const Run& from, Int count) {
  with_type(to.dtype, [&]<class To>(To) {
    with_type(from.dtype, [&]<class From>(From) {
      auto* out = reinterpret_cast<To*>(to.data);
      const auto* in = reinterpret_cast<const From*>(from.data);
      const Int out_step = to.stride / Int(sizeof(To)), in_step = from.stride / Int(sizeof(From));
      for (Int i = 0; i < count; ++i)
        out[i * out_step] = cast<To>(in[i * in_step]);
    });
  });
}

/// Calls `visit(runs, count)` for each piece of each row of `views[0]`, with the others broadcast.
template <class Visit>
void for_each_run(std::span<const TensorView* const> views, Visit visit) {
  if (element_count(*views[0]) == 0)
    return;
  // Dimensions are listed innermost first. Two merge if every view steps through them as one.
  using Strides = std::array<Int, kMaxOperands + 1>;
  std::array<Int, TensorView::kMaxRank + 1> sizes = {1}, index = {};
  std::array<Strides, TensorView::kMaxRank + 1> strides = {};
  std::size_t last = 0;
  for (std::size_t back = 1; back <= views[0]->rank; ++back) {
    const Int size = views[0]->sizes[views[0]->rank - back];
    if (size == 1)
      continue;
    Strides next = {};
    bool merges = true;
    for (std::size_t i = 0; i < views.size(); ++i) {
      const TensorView& view = *views[i];
      if (back <= view.rank && view.sizes[view.rank - back] != 1)
        next[i] = view.strides[view.rank - back] * Int(size_of(view.dtype));
      merges &= next[i] == strides[last][i] * sizes[last];
    }
    if (sizes[last] == 1)
      strides[last] = next;
    else if (!merges)
      strides[++last] = next, sizes[last] = 1;
    sizes[last] *= size;
  }

  std::array<Run, kMaxOperands + 1> runs = {};
  Strides offsets = {};
  std::array<std::byte*, kMaxOperands + 1> bases = {};
  for (std::size_t i = 0; i < views.size(); ++i)
    bases[i] = static_cast<std::byte*>(data_of(*views[i]));
  for (std::size_t dim = 0; dim <= last;) {
    for (Int start = 0; start < sizes[0]; start += kRun) {
      for (std::size_t i = 0; i < views.size(); ++i)
        runs[i] = {bases[i] + offsets[i] + start * strides[0][i], views[i]->dtype, strides[0][i]};
      visit(runs, std::min(kRun, sizes[0] - start));
    }
    for (dim = 1; dim <= last; ++dim) {
      const bool carries = ++index[dim] == sizes[dim];
      for (std::size_t i = 0; i < views.size(); ++i)
        offsets[i] += strides[dim][i] * (carries ? 1 - sizes[dim] : 1);
      if (!carries)
        break;
      index[dim] = 0;
    }
  }
}

/// Gives a view's elements as contiguous Ts. They are copied only if they are not so already.
template <class T>
class Packed {
public:
  explicit Packed(const TensorView& view) {
    const TensorView packed = TensorView::row_major(kDType<T>, sizes_of(view));
    if (view.dtype != packed.dtype ||
        !std::equal(view.strides.begin(), view.strides.begin() + view.rank, packed.strides.begin()))
      copy_ = convert(view, packed.dtype);
    data = static_cast<const T*>(data_of(copy_.has_identity() ? copy_.as_tensor() : view));
  }

  const T* data;

private:
  Value copy_;
};

/// Reduces the middle dimension of `from`, whose sizes are [outer, size, inner].
template <class T, class Sum, class Combine>
void reduce_with(T* out, const T* from, Int outer, Int size, Int inner, Combine combine,
                 Sum divisor) {
  std::array<Sum, kRun> sums;
  for (Int o = 0; o < outer; ++o) {
    for (Int start = 0; start < inner; start += kRun) {
      const Int count = std::min(kRun, inner - start);
      const T* first = from + o * size * inner + start;
      if (inner == 1) {
        Sum sum = size ? Sum(first[0]) : 0;
        for (Int k = 1; k < size; ++k)
          sum = combine(sum, Sum(first[k]));
        sums[0] = sum;
      } else {
        for (Int i = 0; i < count; ++i)
          sums[i] = size ? Sum(first[i]) : 0;
        for (Int k = 1; k < size; ++k)
          for (Int i = 0; i < count; ++i)
            sums[i] = combine(sums[i], Sum(first[k * inner + i]));
      }
      for (Int i = 0; i < count; ++i)
        out[o * inner + start + i] = T(sums[i] / divisor);
    }
  }
}

} // namespace

std::span<const Elementwise> elementwise_table() { return kTable; }

void require_supported(DType dtype) {
  if (dtype != DType::Float32 && dtype != DType::Float64 && dtype != DType::Int64 &&
      dtype != DType::Bool)
    throw Error("expected a tensor of bool, int64, float32 or float64, found " + to_string(dtype));
}

void map(const Elementwise& op, DType type, const TensorView& result,
         std::span<const TensorView> operands) {
  const Loop loop = op.loops[type == DType::Int64 ? 0 : type == DType::Float32 ? 1 : 2];
  const auto bytes = Int(size_of(type));
  std::array<const TensorView*, kMaxOperands + 1> views = {&result};
  for (std::size_t i = 0; i < operands.size(); ++i)
    views[i + 1] = &operands[i];

  alignas(double) std::byte buffers[kMaxOperands][kRun * sizeof(double)];
  std::array<const std::byte*, kMaxOperands> repeated = {};
  for_each_run(std::span(views).first(operands.size() + 1), [&](const auto& runs, Int count) {
    std::array<const void*, kMaxOperands> data = {};
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const Run& run = runs[i + 1];
      const bool is_ready = run.dtype == type && run.stride == bytes;
      data[i] = is_ready ? run.data : buffers[i];
      // A broadcast value fills its buffer only once, since the first run of a row is its longest.
      if (!is_ready && (run.stride != 0 || std::exchange(repeated[i], run.data) != run.data))
        transfer({buffers[i], type, bytes}, run, count);
    }
    loop(data.data(), runs[0].data, count);
  });
}

void copy(const TensorView& to, const TensorView& from) {
  for_each_run(std::array{&to, &from},
               [](const auto& runs, Int count) { transfer(runs[0], runs[1], count); });
}

Value convert(const TensorView& from, DType dtype) {
  require_supported(dtype);
  Value result = empty_tensor(dtype, sizes_of(from));
  copy(result.as_tensor(), from);
  return result;
}

void reduce(Reduction reduction, const TensorView& result, const TensorView& from,
            std::optional<std::size_t> dim) {
  Int outer = 1, size = 1, inner = 1;
  for (std::size_t d = 0; d < from.rank; ++d)
    (!dim || d == *dim ? size : d < *dim ? outer : inner) *= from.sizes[d];
  with_type(result.dtype, [&]<class T>(T) {
    if constexpr (sizeof(T) > 1) {
      using Sum = std::conditional_t<std::integral<T>, Int, double>;
      const Packed<T> in(from);
      const auto run = [&](auto combine) {
        reduce_with(static_cast<T*>(data_of(result)), in.data, outer, size, inner, combine,
                    Sum(reduction == Reduction::Mean ? size : 1));
      };
      if (reduction == Reduction::Max)
        run([](Sum a, Sum b) { return a > b || a != a ? a : b; });
      else if (reduction == Reduction::Min)
        run([](Sum a, Sum b) { return a < b || a != a ? a : b; });
      else
        run([](Sum a, Sum b) { return Sum(wrap(a) + wrap(b)); });
    }
  });
}

void matmul(const TensorView& result, const TensorView& a, const TensorView& b) {
  with_type(result.dtype, [&]<class T>(T) {
    if constexpr (sizeof(T) > 1) {
      const Packed<T> left(a), right(b);
      const Int depth = a.sizes[1], columns = b.sizes[1];
      for (Int i = 0; i < a.sizes[0]; ++i) {
        T* __restrict out = static_cast<T*>(data_of(result)) + i * columns;
        std::fill_n(out, columns, T());
        for (Int k = 0; k < depth; ++k) {
          const auto factor = wrap(left.data[i * depth + k]);
          for (Int j = 0; j < columns; ++j)
            out[j] = T(wrap(out[j]) + factor * wrap(right.data[k * columns + j]));
        }
      }
    }
  });
}

} // namespace guardjit::native::kernels
