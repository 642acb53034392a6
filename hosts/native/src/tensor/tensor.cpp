#include <guardjit/native/tensor.h>

#include "kernels.h"
#include "values/pool.h"
#include "values/value_access.h"

#include <guardjit/result.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace guardjit::native {

std::int64_t element_count(const TensorView& view) {
  std::int64_t count = 1;
  for (const std::int64_t size : sizes_of(view))
    if (__builtin_mul_overflow(count, size, &count))
      throw Error("expected a tensor whose elements can be counted in 64 bits, found a larger one");
  return count;
}

void* data_of(const TensorView& view) {
  if (!view.storage && element_count(view) != 0)
    throw Error("expected a tensor with data, found a view with no storage");
  auto* storage = static_cast<std::byte*>(const_cast<void*>(view.storage));
  return storage ? storage + view.offset * std::int64_t(size_of(view.dtype)) : nullptr;
}

Value empty_tensor(DType dtype, std::span<const std::int64_t> sizes) {
  TensorView view = TensorView::row_major(dtype, sizes);
  std::ptrdiff_t bytes = 0;
  if (__builtin_mul_overflow(element_count(view), size_of(dtype), &bytes))
    throw std::bad_alloc();
  std::shared_ptr<void> owner(
      pool_allocate(bytes), [bytes](void* block) { pool_free(block, bytes); },
      PoolAllocator<char>());
  view.storage = owner.get();
  return {view, std::move(owner)};
}

Value make_tensor(DType dtype, const std::vector<std::int64_t>& sizes,
                  const std::vector<double>& values) {
  const TensorView given = TensorView::row_major(DType::Float64, sizes, values.data());
  if (element_count(given) != std::ssize(values))
    throw Error(fmt::format("expected {} values for the sizes {}, found {}", element_count(given),
                            sizes, values.size()));
  return kernels::convert(given, dtype);
}

Value view_of(const Value& tensor, const TensorView& view) {
  return {view, ValueAccess::cell<detail::TensorCell>(tensor, Kind::Tensor).owner};
}

std::vector<double> to_doubles(const Value& tensor) {
  const TensorView& view = tensor.as_tensor();
  std::vector<double> values(element_count(view));
  kernels::copy(TensorView::row_major(DType::Float64, sizes_of(view), values.data()), view);
  return values;
}

std::string tensor_text(const Value& tensor) {
  constexpr std::int64_t kMaxShown = 32;
  const TensorView& view = tensor.as_tensor();
  const Value packed = kernels::convert(view, view.dtype);
  const std::int64_t count = element_count(view);
  std::vector<std::string> shown(std::min(count, kMaxShown));
  kernels::with_type(view.dtype, [&]<class T>(T) {
    for (std::size_t i = 0; i < shown.size(); ++i)
      shown[i] = fmt::to_string(data_of<T>(packed)[i]);
  });
  if (view.rank == 0)
    return shown[0];
  return fmt::format("{}[{}]{{{}{}}}", to_string(view.dtype), fmt::join(sizes_of(view), ", "),
                     fmt::join(shown, ", "), count > kMaxShown ? ", ..." : "");
}

} // namespace guardjit::native
