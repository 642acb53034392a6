#pragma once

#include <guardjit/native/value.h>

// Tensors with data. Operations take those of bool, int64, float32 and float64, on device 0.

namespace guardjit::native {

/// Row-major, with memory of its own that is not initialised. Each thread reuses the memory of the
/// tensors that it has freed.
Value empty_tensor(DType dtype, std::span<const std::int64_t> sizes);
/// Throws Error unless there is one value per element, in row-major order.
Value make_tensor(DType dtype, const std::vector<std::int64_t>& sizes,
                  const std::vector<double>& values);
/// Another view of a tensor's memory, which it keeps alive if the tensor does.
Value view_of(const Value& tensor, const TensorView& view);

std::int64_t element_count(const TensorView& view);
/// Of the first element. Throws Error if the view has elements and no storage.
void* data_of(const TensorView& view);
template <class T>
T* data_of(const Value& tensor) {
  return static_cast<T*>(data_of(tensor.as_tensor()));
}
/// In row-major order.
std::vector<double> to_doubles(const Value& tensor);
/// Such as "float32[2]{1, 2.5}", with at most 32 elements. One of no dimensions is its number.
std::string tensor_text(const Value& tensor);

} // namespace guardjit::native
