// Any object with the buffer protocol. It is asked for a view at each read.

#include "layout.h"

#include "base/interruptions.h"

#include <algorithm>
#include <cstring>
#include <limits>

namespace guardjit::python {
namespace {

constexpr std::int64_t kNoAnswer = std::numeric_limits<std::int64_t>::min();

/// A buffer's dtype is its format, such as "<f". The word has the characters.
std::int64_t format_word(const char* format) {
  std::int64_t word = 0;
  if (std::strlen(format) >= sizeof word)
    return kNoAnswer;
  std::copy_n(format, std::strlen(format), reinterpret_cast<char*>(&word));
  return word;
}

std::string show_format(ir::Word word) {
  return Constant(reinterpret_cast<const char*>(&word)).text();
}

std::int64_t stride_of(const Py_buffer& view, std::int64_t dimension) {
  if (view.strides)
    return view.strides[dimension];
  // Some exporters, such as ctypes, give no strides for memory in row-major order.
  std::int64_t stride = view.itemsize;
  while (++dimension < view.ndim)
    stride *= view.shape[dimension];
  return stride;
}

std::int64_t fact_of(const Py_buffer& view, Fact fact, std::int64_t dimension) {
  switch (fact) {
  case Fact::Size:
  case Fact::Stride:
    dimension += dimension < 0 ? view.ndim : 0;
    if (dimension < 0 || dimension >= view.ndim || !view.shape)
      return kNoAnswer;
    return fact == Fact::Size ? view.shape[dimension] : stride_of(view, dimension);
  case Fact::Rank:
    return view.ndim;
  case Fact::Address:
    return std::int64_t(ir::to_word(view.buf));
  case Fact::ItemSize:
    return view.itemsize;
  case Fact::Dtype:
    return format_word(view.format ? view.format : "B");
  case Fact::IsRowMajor:
    return PyBuffer_IsContiguous(&view, 'C');
  case Fact::IsColumnMajor:
    return PyBuffer_IsContiguous(&view, 'F');
  case Fact::IsWritable:
    return !view.readonly;
  case Fact::Device:
  case Fact::IsAligned:
    break;
  }
  return kNoAnswer;
}

std::int64_t read_buffer(PyObject* exporter, std::int64_t fact, std::int64_t dimension) {
  const Ref alive = Ref::share(exporter);
  return run_python([&] {
    Py_buffer view;
    if (PyObject_GetBuffer(exporter, &view, PyBUF_RECORDS_RO) != 0) {
      clear_error();
      return kNoAnswer;
    }
    const std::int64_t answer = fact_of(view, Fact(fact), dimension);
    PyBuffer_Release(&view);
    return answer;
  });
}

constexpr auto kReadBuffer = ir::host_function<read_buffer>("read_buffer", ir::Effect::Reads);
constexpr auto kRunBuffer = ir::host_function<read_buffer>("run_buffer", ir::Effect::Runs);

class BufferLayout final : public ArrayLayout {
public:
  explicit BufferLayout(const ir::HostFunction& function) : function_(function) {}

  bool knows(PyObject* array, Fact fact) const override {
    const bool needs_dimension = fact == Fact::Size || fact == Fact::Stride;
    return read_buffer(array, std::int64_t(needs_dimension ? Fact::Rank : fact), 0) != kNoAnswer;
  }

  ir::Operand read(ir::Builder& out, ir::Operand array, Fact fact,
                   std::int64_t dimension) const override {
    static constexpr ir::Aspect kUnreadable{"has no such buffer"};
    const ir::Operand answer =
        out.call(function_, array, out.literal(std::int64_t(fact)), out.literal(dimension));
    out.require(out.emit(ir::Op::Ne, answer, out.literal(kNoAnswer)), &kUnreadable);
    return answer;
  }

  const ir::Aspect* aspect(Fact) const override {
    static constexpr ir::Aspect kFormat = ir::aspect_of(ir::Property::Dtype, show_format);
    return &kFormat;
  }

private:
  const ir::HostFunction& function_;
};

/// CPython's own exporters are known to run no Python code.
bool is_builtin_exporter(PyTypeObject* type) {
  constexpr std::array<std::string_view, 5> kNames = {"bytes", "bytearray", "memoryview",
                                                      "array.array", "mmap.mmap"};
  return PyType_HasFeature(type, Py_TPFLAGS_IMMUTABLETYPE) &&
         std::ranges::count(kNames, std::string_view(type->tp_name));
}

} // namespace

const ArrayLayout& buffer_layout(PyObject* exporter) {
  static const auto &reading = *new BufferLayout(kReadBuffer),
                    &running = *new BufferLayout(kRunBuffer);
  return is_builtin_exporter(Py_TYPE(exporter)) ? reading : running;
}

} // namespace guardjit::python
