#include <guardjit/native/tensor_view.h>
#include <guardjit/result.h>

#include <fmt/format.h>

#include <algorithm>

namespace guardjit::native {
namespace {

struct DTypeInfo {
  std::string_view text;
  int bytes;
};

constexpr DTypeInfo kDTypes[] = {
#define DTYPE(name, text, bytes) {text, bytes},
    GUARDJIT_DTYPES(DTYPE)
#undef DTYPE
};

bool is_known(DType dtype) { return std::size_t(dtype) < std::size(kDTypes); }

using Wide = __int128;
constexpr Wide kFar = Wide(1) << 100;

/// The addresses from a view's first byte to just past its last.
struct Extent {
  Wide begin = 0;
  Wide end = 0;
};

Extent extent_of(const TensorView& view) {
  Extent items = {view.offset, Wide(view.offset) + 1};
  for (std::size_t dim = 0; dim < view.rank; ++dim) {
    if (view.sizes[dim] == 0)
      return {};
    // The clamp lies far outside any address space, and keeps the sums below from overflowing.
    const Wide reach = std::clamp((Wide(view.sizes[dim]) - 1) * view.strides[dim], -kFar, kFar);
    (reach < 0 ? items.begin : items.end) += reach;
  }
  if (!is_known(view.dtype))
    return {-kFar, kFar};
  const int bytes = kDTypes[std::size_t(view.dtype)].bytes;
  const Wide storage = reinterpret_cast<std::uintptr_t>(view.storage);
  return {storage + items.begin * bytes, storage + items.end * bytes};
}

} // namespace

std::string to_string(DType dtype) {
  return is_known(dtype) ? std::string(kDTypes[std::size_t(dtype)].text)
                         : std::to_string(int(dtype));
}

std::optional<DType> parse_dtype(std::string_view text) {
  const auto* found = std::ranges::find(kDTypes, text, &DTypeInfo::text);
  return found == std::end(kDTypes) ? std::nullopt : std::optional(DType(found - kDTypes));
}

std::size_t size_of(DType dtype) {
  if (!is_known(dtype))
    throw Error("expected a dtype, found " + to_string(dtype));
  return kDTypes[std::size_t(dtype)].bytes;
}

TensorView TensorView::row_major(DType dtype, std::span<const std::int64_t> sizes,
                                 const void* storage) {
  if (sizes.size() > kMaxRank)
    throw Error(fmt::format("expected at most {} dimensions, found {}", kMaxRank, sizes.size()));
  TensorView view = {.dtype = dtype, .rank = std::uint32_t(sizes.size()), .storage = storage};
  std::int64_t stride = 1;
  for (std::size_t dim = sizes.size(); dim-- > 0;) {
    if (sizes[dim] < 0)
      throw Error(fmt::format("expected a size of 0 or more, found {}", sizes[dim]));
    view.sizes[dim] = sizes[dim];
    view.strides[dim] = stride;
    if (dim > 0 && __builtin_mul_overflow(stride, std::max<std::int64_t>(sizes[dim], 1), &stride))
      throw Error("expected sizes whose strides fit in 64 bits, found larger ones");
  }
  return view;
}

bool TensorView::may_overlap(const TensorView& other) const noexcept {
  const Extent a = extent_of(*this);
  const Extent b = extent_of(other);
  return std::max(a.begin, b.begin) < std::min(a.end, b.end);
}

} // namespace guardjit::native
