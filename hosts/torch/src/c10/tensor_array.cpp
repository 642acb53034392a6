#include "tensor_array.h"

#include "tensor.h"

#include <c10/core/TensorImpl.h>
#include <c10/core/impl/COW.h>

namespace guardjit::python {
namespace {

using c10::TensorImpl;
using enum ir::Op;

constexpr std::int64_t kNoAddress = -1;

/// What `data_ptr()` would return. There is none where that would raise, or copy a lazy clone.
std::int64_t data_address(const TensorImpl* impl) {
  try {
    if (!impl->has_storage() || c10::impl::cow::is_cow_data_ptr(impl->unsafe_storage().data_ptr()))
      return kNoAddress;
    return std::int64_t(ir::to_word(impl->data()));
  } catch (const c10::Error&) {
    return kNoAddress;
  }
}

bool is_row_major(const TensorImpl* impl) { return impl->is_contiguous(); }

constexpr auto kDataAddress = ir::host_function<data_address>("data_address", ir::Effect::Reads);
constexpr auto kIsRowMajor = ir::host_function<is_row_major>("is_row_major", ir::Effect::Reads);

/// A device's word is its index above its type, as they lie in memory.
std::string show_device(ir::Word word) {
  return c10::Device(c10::DeviceType(word & 0xFF), c10::DeviceIndex(word >> 8)).str();
}

class TensorArrayLayout final : public ArrayLayout {
public:
  bool knows(PyObject* tensor, Fact fact) const override {
    if (!plain_tensor_facts(tensor) || !impl_of(tensor)->has_storage())
      return false;
    return fact == Fact::Address ? data_address(impl_of(tensor)) != kNoAddress
                                 : fact <= Fact::IsRowMajor && fact != Fact::ItemSize;
  }

  ir::Operand read(ir::Builder& out, ir::Operand tensor, Fact fact,
                   std::int64_t dimension) const override {
    static constexpr ir::Aspect kNoMemory{"has no memory of its own"};
    const TensorLayout& at = kTensorLayout;
    const ir::Operand impl = load_plain_impl(out, tensor);
    switch (fact) {
    case Fact::Size:
    case Fact::Stride:
      return size_or_stride(out, impl, fact, dimension);
    case Fact::Rank:
      return out.load(LoadI64, impl, at.rank);
    case Fact::Address: {
      const ir::Operand address = out.call(kDataAddress, impl);
      out.require(out.emit(Ne, address, out.literal(kNoAddress)), &kNoMemory);
      return address;
    }
    case Fact::Dtype:
      return out.load(LoadU16, impl, at.dtype);
    case Fact::Device:
      return out.load(LoadU16, impl, at.device_index - 1);
    case Fact::IsRowMajor:
      return out.call(kIsRowMajor, impl);
    case Fact::ItemSize:
    case Fact::IsColumnMajor:
    case Fact::IsWritable:
    case Fact::IsAligned:
      break;
    }
    return {};
  }

  const ir::Aspect* aspect(Fact fact) const override {
    static constexpr ir::Aspect kDtype = ir::aspect_of(ir::Property::Dtype, show_dtype),
                                kDevice = ir::aspect_of(ir::Property::Device, show_device);
    return fact == Fact::Dtype ? &kDtype : &kDevice;
  }

private:
  static const TensorImpl* impl_of(PyObject* tensor) {
    return *ir::from_word<const TensorImpl* const*>(ir::to_word(tensor) + kTensorLayout.impl);
  }

  /// No guard need fix the rank, so this chooses between the two places where the words can lie.
  static ir::Operand size_or_stride(ir::Builder& out, ir::Operand impl, Fact fact,
                                    std::int64_t dimension) {
    static constexpr ir::Aspect kNotStrided{"expected a strided tensor"};
    const TensorLayout& at = kTensorLayout;
    if (fact == Fact::Stride) {
      const auto sparse = (c10::sparse_ks | c10::sparse_csr_ks | c10::mkldnn_ks).raw_repr() &
                          ~c10::full_backend_mask;
      out.expect(out.emit(And, out.load(LoadI64, impl, at.keys), out.literal(std::int64_t(sparse))),
                 out.literal(0), &kNotStrided);
    }
    const ir::Operand rank = out.load(LoadI64, impl, at.rank);
    const ir::Operand is_inline = out.emit(Le, rank, out.literal(at.inline_rank));
    const ir::Operand outside = out.emit(Distance, impl, out.load(LoadRef, impl, at.dims));
    ir::Operand offset = out.emit(Select, is_inline, out.literal(at.dims), outside);
    if (fact == Fact::Stride) {
      const ir::Operand sizes = out.emit(Select, is_inline, out.literal(at.inline_rank), rank);
      offset = out.emit(Add, offset, out.emit(Mul, sizes, out.literal(sizeof(std::int64_t))));
    }
    return load_dimension(out, out.emit(Advance, impl, offset), rank, dimension);
  }
};

} // namespace

const ArrayLayout& tensor_array_layout() {
  static const auto& layout = *new TensorArrayLayout;
  return layout;
}

} // namespace guardjit::python
