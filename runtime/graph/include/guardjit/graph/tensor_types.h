#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace guardjit::graph {

// name, in Python, in listings
#define GUARDJIT_SCALAR_TYPES(TYPE)                                                                \
  TYPE(UInt8, "torch.uint8", "u8")                                                                 \
  TYPE(Int8, "torch.int8", "i8")                                                                   \
  TYPE(Int16, "torch.int16", "i16")                                                                \
  TYPE(Int32, "torch.int32", "i32")                                                                \
  TYPE(Int64, "torch.int64", "i64")                                                                \
  TYPE(Float16, "torch.float16", "f16")                                                            \
  TYPE(Float32, "torch.float32", "f32")                                                            \
  TYPE(Float64, "torch.float64", "f64")                                                            \
  TYPE(Complex32, "torch.complex32", "c32")                                                        \
  TYPE(Complex64, "torch.complex64", "c64")                                                        \
  TYPE(Complex128, "torch.complex128", "c128")                                                     \
  TYPE(Bool, "torch.bool", "b8")                                                                   \
  TYPE(BFloat16, "torch.bfloat16", "bf16")                                                         \
  TYPE(BComplex32, "torch.bcomplex32", "bc32")                                                     \
  TYPE(UInt16, "torch.uint16", "u16")                                                              \
  TYPE(UInt32, "torch.uint32", "u32")                                                              \
  TYPE(UInt64, "torch.uint64", "u64")                                                              \
  TYPE(Bits1x8, "torch.bits1x8", "b1x8")                                                           \
  TYPE(Bits2x4, "torch.bits2x4", "b2x4")                                                           \
  TYPE(Bits4x2, "torch.bits4x2", "b4x2")                                                           \
  TYPE(Bits8, "torch.bits8", "b8x1")                                                               \
  TYPE(Bits16, "torch.bits16", "b16x1")                                                            \
  TYPE(Float8E5M2, "torch.float8_e5m2", "f8e5m2")                                                  \
  TYPE(Float8E4M3FN, "torch.float8_e4m3fn", "f8e4m3fn")                                            \
  TYPE(Float8E5M2FNUZ, "torch.float8_e5m2fnuz", "f8e5m2fnuz")                                      \
  TYPE(Float8E4M3FNUZ, "torch.float8_e4m3fnuz", "f8e4m3fnuz")                                      \
  TYPE(Float8E8M0FNU, "torch.float8_e8m0fnu", "f8e8m0fnu")                                         \
  TYPE(Float4E2M1FNX2, "torch.float4_e2m1fn_x2", "f4e2m1fnx2")

enum class ScalarType : std::uint8_t {
#define TYPE(name, text, abbreviation) name,
  GUARDJIT_SCALAR_TYPES(TYPE)
#undef TYPE
};

enum class Layout : std::uint8_t {
  Strided,
  SparseCoo,
  SparseCsr,
  SparseCsc,
  SparseBsr,
  SparseBsc,
  Mkldnn,
  Jagged,
};

enum class MemoryFormat : std::uint8_t { Contiguous, Preserve, ChannelsLast, ChannelsLast3d };

/// "torch.float32"
std::string_view to_string(ScalarType type);
std::string_view to_string(Layout layout);
std::string_view to_string(MemoryFormat format);
/// "f32"
std::string_view abbreviation(ScalarType type);

std::optional<ScalarType> parse_scalar_type(std::string_view text);
std::optional<Layout> parse_layout(std::string_view text);
std::optional<MemoryFormat> parse_memory_format(std::string_view text);

} // namespace guardjit::graph
