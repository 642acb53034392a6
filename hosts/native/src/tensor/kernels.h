#pragma once

#include <guardjit/native/tensor.h>

// The loops behind the operators. Callers have checked the sizes.

namespace guardjit::native {

inline std::span<const std::int64_t> sizes_of(const TensorView& view) {
  return std::span(view.sizes).first(view.rank);
}

namespace kernels {

enum class Typing : std::uint8_t { Promoted, Float, Compare };

/// Runs over `count` contiguous elements of each operand.
using Loop = void (*)(const void* const* operands, void* result, std::int64_t count);

struct Elementwise {
  const char* name;
  std::size_t operands;
  Typing typing;
  /// There is one loop each for int64, float32 and float64.
  std::array<Loop, 3> loops;
};

std::span<const Elementwise> elementwise_table();

/// Throws Error unless the kernels can read it.
void require_supported(DType dtype);

/// Calls `body` with a value of the type. Bools are bytes.
template <class Body>
void with_type(DType dtype, Body body) {
  require_supported(dtype);
  if (dtype == DType::Float32)
    body(float());
  else if (dtype == DType::Float64)
    body(double());
  else if (dtype == DType::Int64)
    body(std::int64_t());
  else
    body(std::uint8_t());
}

/// `result` is contiguous, and the operands are converted to `type`.
void map(const Elementwise& op, DType type, const TensorView& result,
         std::span<const TensorView> operands);
/// Broadcasts and converts. The two must not overlap.
void copy(const TensorView& to, const TensorView& from);
Value convert(const TensorView& from, DType dtype);

enum class Reduction : std::uint8_t { Sum, Mean, Max, Min };

/// Reduces over `dim`, or over all dimensions if it is empty.
void reduce(Reduction reduction, const TensorView& result, const TensorView& from,
            std::optional<std::size_t> dim);
void matmul(const TensorView& result, const TensorView& a, const TensorView& b);

} // namespace kernels
} // namespace guardjit::native
