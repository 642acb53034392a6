// NumPy's arrays, read through the fields that its binary interface fixes. These are the same in
// NumPy 1 and 2, so the build needs none of its headers.

#include "layout.h"

#include <bit>
#include <cstring>

namespace guardjit::python {
namespace {

using enum ir::Op;

struct NumpyDtype {
  PyObject head;
  PyTypeObject* scalar_type;
  char kind, letter, byte_order, unused;
  std::int32_t number;
};

struct NumpyArray {
  PyObject head;
  char* data;
  std::int32_t rank;
  Py_ssize_t *sizes, *strides;
  PyObject* base;
  NumpyDtype* dtype;
  std::int32_t flags;
};

/// By a dtype's number.
constexpr std::array kDtypeNames = {
    "bool",    "int8",       "uint8",     "int16",      "uint16",      "int32",
    "uint32",  "int64",      "uint64",    "longlong",   "ulonglong",   "float32",
    "float64", "longdouble", "complex64", "complex128", "clongdouble", "object",
    "bytes",   "str",        "void",      "datetime64", "timedelta64", "float16"};

/// Strings, records and times also have a length, fields or a unit. Libraries such as ml_dtypes add
/// numbers from 256 on.
bool is_fixed_by_number(const NumpyDtype& dtype) {
  return dtype.number >= 0 &&
         ((dtype.number >= 256 && dtype.number < 2056) ||
          std::string_view("biufc").find(dtype.kind) != std::string_view::npos);
}

// A dtype's word is its number above its byte order. Without their lowest bit, '<' and '=' are one.
static_assert(std::endian::native == std::endian::little);
constexpr std::int64_t kDtypeBits = ~std::int64_t(0xFFFFFFFF) | 0xFE0000;

std::string show_dtype(ir::Word word) {
  const std::size_t number = word >> 32;
  const std::string order = char(word >> 16) == '>' ? "big-endian " : "";
  return order +
         (number < kDtypeNames.size() ? kDtypeNames[number] : "dtype " + std::to_string(number));
}

class NumpyLayout final : public ArrayLayout {
public:
  bool knows(PyObject* array, Fact fact) const override {
    return fact == Fact::Dtype ? is_fixed_by_number(*as<NumpyArray>(array)->dtype)
                               : fact != Fact::Device && fact != Fact::ItemSize;
  }

  ir::Operand read(ir::Builder& out, ir::Operand array, Fact fact,
                   std::int64_t dimension) const override {
    const auto rank = [&] { return out.load(LoadI32, array, offsetof(NumpyArray, rank)); };
    const auto flag = [&](std::int64_t bit) {
      const ir::Operand flags = out.load(LoadI32, array, offsetof(NumpyArray, flags));
      return out.emit(Ne, out.emit(And, flags, out.literal(bit)), out.literal(0));
    };
    switch (fact) {
    case Fact::Size:
    case Fact::Stride: {
      const auto field =
          fact == Fact::Size ? offsetof(NumpyArray, sizes) : offsetof(NumpyArray, strides);
      const ir::Operand words = out.load(LoadRef, array, std::int64_t(field));
      return load_dimension(out, words, rank(), dimension);
    }
    case Fact::Rank:
      return rank();
    case Fact::Address:
      return out.load(LoadI64, array, offsetof(NumpyArray, data));
    case Fact::Dtype: {
      const ir::Operand dtype = out.load(LoadRef, array, offsetof(NumpyArray, dtype));
      const ir::Operand bits = out.load(LoadI64, dtype, offsetof(NumpyDtype, kind));
      return out.emit(And, bits, out.literal(kDtypeBits));
    }
    case Fact::IsRowMajor:
      return flag(0x1);
    case Fact::IsColumnMajor:
      return flag(0x2);
    case Fact::IsAligned:
      return flag(0x100);
    case Fact::IsWritable:
      return flag(0x400);
    case Fact::ItemSize:
    case Fact::Device:
      break;
    }
    return {};
  }

  const ir::Aspect* aspect(Fact) const override {
    static constexpr ir::Aspect kDtype = ir::aspect_of(ir::Property::Dtype, show_dtype);
    return &kDtype;
  }
};

} // namespace

bool is_numpy_array(PyObject* object) {
  // A class statement can give any name, but never an immutable class.
  return PyType_HasFeature(Py_TYPE(object), Py_TPFLAGS_IMMUTABLETYPE) &&
         std::strcmp(Py_TYPE(object)->tp_name, "numpy.ndarray") == 0;
}

const ArrayLayout& numpy_layout() {
  static const auto& layout = *new NumpyLayout;
  return layout;
}

} // namespace guardjit::python
