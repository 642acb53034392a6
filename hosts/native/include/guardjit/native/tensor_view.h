#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace guardjit::native {

// name, text, bytes
#define GUARDJIT_DTYPES(DTYPE)                                                                     \
  DTYPE(Float32, "float32", 4)                                                                     \
  DTYPE(Float64, "float64", 8)                                                                     \
  DTYPE(Float16, "float16", 2)                                                                     \
  DTYPE(BFloat16, "bfloat16", 2)                                                                   \
  DTYPE(Int8, "int8", 1)                                                                           \
  DTYPE(Int16, "int16", 2)                                                                         \
  DTYPE(Int32, "int32", 4)                                                                         \
  DTYPE(Int64, "int64", 8)                                                                         \
  DTYPE(UInt8, "uint8", 1)                                                                         \
  DTYPE(Bool, "bool", 1)

enum class DType : std::int32_t {
#define DTYPE(name, text, bytes) name,
  GUARDJIT_DTYPES(DTYPE)
#undef DTYPE
};

std::string to_string(DType dtype);
std::optional<DType> parse_dtype(std::string_view text);
/// In bytes. Throws Error for a number that is no DType.
std::size_t size_of(DType dtype);

/// A strided view of memory that it neither owns nor reads.
struct TensorView {
  static constexpr std::size_t kMaxRank = 8;

  /// Row-major. Throws Error past kMaxRank, for a negative size, or if a stride overflows.
  static TensorView contiguous(DType dtype, const std::vector<std::int64_t>& sizes,
                               const void* storage = nullptr) {
    return row_major(dtype, sizes, storage);
  }
  /// The same, with no vector to allocate.
  static TensorView row_major(DType dtype, std::span<const std::int64_t> sizes,
                              const void* storage = nullptr);

  /// False only if no byte can lie in both views. Views that interleave may overlap.
  bool may_overlap(const TensorView& other) const noexcept;

  DType dtype = DType::Float32;
  /// The embedder gives these two their meaning.
  std::int32_t device = 0;
  std::uint64_t flags = 0;
  /// At most kMaxRank.
  std::uint32_t rank = 0;
  std::array<std::int64_t, kMaxRank> sizes = {};
  /// In elements, as is the offset.
  std::array<std::int64_t, kMaxRank> strides = {};
  const void* storage = nullptr;
  std::int64_t offset = 0;
};

} // namespace guardjit::native
