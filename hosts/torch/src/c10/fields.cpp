#include "fields.h"

#include "tensor.h"
#include "versions.h"

#include <guardjit/result.h>

#include <c10/core/AutogradState.h>
#include <torch/csrc/autograd/python_variable.h>
#include <torch/headeronly/version.h>

namespace guardjit::python {
namespace {

template <class T>
std::int64_t word_at(const c10::TensorImpl& impl, std::int32_t offset) {
  return *ir::from_word<const T*>(ir::to_word(&impl) + offset);
}

std::int64_t address_of(const void* pointer) { return std::int64_t(ir::to_word(pointer)); }

const torch::autograd::AutogradMeta& meta_of(const c10::TensorImpl& impl) {
  static const torch::autograd::AutogradMeta blank;
  const auto* meta = static_cast<torch::autograd::AutogradMeta*>(impl.autograd_meta_.get());
  return meta ? *meta : blank;
}

template <c10::DispatchKey key>
std::int64_t bits_of(const c10::TensorImpl&) {
  return std::int64_t(c10::DispatchKeySet(key).raw_repr());
}

using Impl = const c10::TensorImpl&;
using Int = std::int64_t;

// Where generated code reads a field by its offset, so does this.
constexpr std::pair<std::string_view, Int (*)(Impl)> kFields[] = {
    {"impl", [](Impl t) { return address_of(&t); }},
    {"object", [](Impl t) { return address_of(t.pyobj_slot_.load_pyobj()); }},
    {"storage", [](Impl t) { return address_of(t.storage_.unsafeGetStorageImpl()); }},
    {"keys", [](Impl t) { return word_at<Int>(t, kTensorLayout.keys); }},
    {"rank", [](Impl t) { return word_at<Int>(t, kTensorLayout.rank); }},
    {"offset", [](Impl t) { return word_at<Int>(t, kTensorLayout.storage_offset); }},
    {"item_size", [](Impl t) { return Int(t.data_type_.itemsize()); }},
    {"device_index", [](Impl t) { return word_at<std::int8_t>(t, kTensorLayout.device_index); }},
    {"policy",
     [](Impl t) {
       return word_at<std::uint16_t>(t, kTensorLayout.policy) & kTensorLayout.policy_mask;
     }},
    {"last_size", [](Impl t) { return t.sizes().back(); }},
    {"last_stride", [](Impl t) { return t.strides().back(); }},
    {"is_contiguous", [](Impl t) { return Int(t.is_contiguous()); }},
    {"version", [](Impl t) { return Int(t.version_counter_.current_version()); }},
    {"is_view", [](Impl t) { return Int(meta_of(t).is_view_); }},
    {"is_leaf", [](Impl t) { return Int(!reinterpret_cast<void* const&>(meta_of(t).grad_fn_)); }},
    {"requires_grad", [](Impl t) { return Int(meta_of(t).requires_grad_ || meta_of(t).grad_fn_); }},
    {"grad",
     [](Impl t) {
       const at::Tensor& grad = meta_of(t).grad_;
       return grad.defined() ? address_of(grad.unsafeGetTensorImpl()) : 0;
     }},
    {"storage_object",
     [](Impl t) { return address_of(t.storage_.storage_impl_->pyobj_slot_.load_pyobj()); }},
    {"storage_bytes", [](Impl t) { return t.storage_.storage_impl_->size_bytes_.data_; }},
    {"is_resizable", [](Impl t) { return Int(t.storage_.resizable()); }},
    {"data", [](Impl t) { return address_of(t.data()); }},
    {"grad_mode", [](Impl) { return Int(c10::AutogradState::get_tls_state().get_grad_mode()); }},
    {"Python", bits_of<c10::DispatchKey::Python>},
    {"Tracer", bits_of<c10::DispatchKey::Tracer>},
    {"AutocastCUDA", bits_of<c10::DispatchKey::AutocastCUDA>},
};

} // namespace

const int kTorchMinor = TORCH_VERSION_MINOR;

std::int64_t read_field(PyObject* tensor, std::string_view name) {
  for (const auto& [known, read] : kFields)
    if (known == name && is_tensor(tensor))
      return read(*THPVariable_Unpack(tensor).unsafeGetTensorImpl());
  throw Error("expected a tensor and the name of one of its fields");
}

} // namespace guardjit::python
