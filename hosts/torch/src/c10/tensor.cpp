#include "tensor.h"

#include <torch/csrc/autograd/python_variable.h>

#include <cstring>

namespace guardjit::python {
namespace {

using c10::TensorImpl;
using c10::impl::SizesAndStrides;
using torch::autograd::AutogradMeta;

TensorLayout measure_layout() {
  // Bit fields and the inside of an optional have no offsetof: set them in blank memory and look.
  alignas(TensorImpl) unsigned char blank[sizeof(TensorImpl)] = {};
  auto* impl = reinterpret_cast<TensorImpl*>(blank);
  impl->sizes_strides_policy_ = 3;
  impl->has_symbolic_sizes_strides_ = impl->device_policy_ = true;
  const auto policy = std::ranges::find_if(blank, std::identity()) - blank;
  std::uint16_t policy_mask = 0;
  std::memcpy(&policy_mask, blank + policy, sizeof policy_mask);
  if (std::popcount(policy_mask) != 4)
    Py_FatalError("guardjit: TensorImpl's policy bits are not where they can be read");
  const auto* device_index = &impl->device_opt_.emplace(c10::kCPU).index_;

  constexpr auto kSizes = offsetof(TensorImpl, sizes_and_strides_);
  static_assert(sizeof(at::Tensor) == sizeof(void*) && sizeof(caffe2::TypeMeta) == 2 &&
                sizeof(c10::DeviceIndex) == 1 && sizeof(c10::DispatchKeySet) == 8);
  return {.impl = offsetof(THPVariable, cdata),
          .keys = offsetof(TensorImpl, key_set_),
          .dtype = offsetof(TensorImpl, data_type_),
          .device_index = std::int32_t(ir::to_word(device_index) - ir::to_word(impl)),
          .policy = std::int32_t(policy),
          .rank = kSizes + offsetof(SizesAndStrides, size_),
          .dims = kSizes + offsetof(SizesAndStrides, inlineStorage_),
          .storage_offset = offsetof(TensorImpl, storage_offset_),
          .policy_mask = policy_mask,
          .inline_rank = C10_SIZES_AND_STRIDES_MAX_INLINE_SIZE};
}

/// The pointer that a smart pointer holds.
template <class T, class Smart>
T* pointee(Watcher* watcher, const void* owner, const Smart& pointer) {
  // A shared_ptr has it first too. `_compat/layout.py` tests that.
  const auto& address = reinterpret_cast<void* const&>(pointer);
  return static_cast<T*>(mutable_field(watcher, owner, address));
}

AutogradMeta* autograd_of(Watcher* watcher, const TensorImpl* impl) {
  return static_cast<AutogradMeta*>(
      pointee<c10::AutogradMetaInterface>(watcher, impl, impl->autograd_meta_));
}

bool requires_grad(Watcher* watcher, const TensorImpl* impl) {
  const AutogradMeta* meta = autograd_of(watcher, impl);
  if (!meta)
    return false;
  if (mutable_field(watcher, meta, meta->requires_grad_) ||
      pointee<void>(watcher, meta, meta->grad_fn_))
    return true;
  if (!mutable_field(watcher, meta, meta->is_view_))
    return false;
  // A view follows its base.
  if (watcher)
    watcher->give_up();
  return impl->requires_grad();
}

/// The shortcut of requires_grad(), for any tensor but a view that needs no gradient itself.
ir::Operand own_requires_grad(ir::Builder& out, ir::Operand impl, ir::Operand, ir::Operand) {
  using enum ir::Op;
  // Zeros stand in for the metadata of a tensor that has none.
  static constexpr std::array<char, sizeof(AutogradMeta)> kBlank{};
  const ir::Operand found = out.load(LoadI64, impl, offsetof(TensorImpl, autograd_meta_));
  const ir::Operand meta =
      out.emit(ToAddress, out.emit(Select, found, found, out.constant(&kBlank)));
  const ir::Operand either =
      out.emit(Or, out.load(LoadU8, meta, offsetof(AutogradMeta, requires_grad_)),
               out.load(LoadI64, meta, offsetof(AutogradMeta, grad_fn_)));
  const ir::Operand answer = out.emit(Ne, either, out.literal(0));
  out.require(out.emit(Le, out.load(LoadU8, meta, offsetof(AutogradMeta, is_view_)), answer));
  return answer;
}

} // namespace

const TensorLayout kTensorLayout = measure_layout();

bool is_tensor(PyObject* object) {
  return PyObject_TypeCheck(object, as<PyTypeObject>(THPVariableClass));
}

ir::Operand load_plain_impl(ir::Builder& out, ir::Operand tensor) {
  using enum ir::Op;
  static constexpr ir::Aspect kNotPlain{"expected a tensor with plain sizes and strides"};
  const TensorLayout& at = kTensorLayout;
  const ir::Operand impl = out.load(LoadRef, tensor, at.impl);
  const ir::Operand policy = out.load(LoadU16, impl, at.policy);
  out.expect(out.emit(And, policy, out.literal(at.policy_mask)), out.literal(0), &kNotPlain);
  return impl;
}

std::optional<TensorFacts> plain_tensor_facts(PyObject* object) {
  if (!is_tensor(object))
    return std::nullopt;
  const TensorImpl* impl = THPVariable_Unpack(object).unsafeGetTensorImpl();
  if (impl->sizes_strides_policy_ || impl->has_symbolic_sizes_strides_ || impl->device_policy_ ||
      !impl->device_opt_)
    return std::nullopt;
  return TensorFacts{impl->data_type_.index_, impl->device_opt_->index(), impl->dim(),
                     impl->requires_grad(), impl->key_set_.raw_repr()};
}

bool refill_scalar(PyObject* tensor, PyObject* number) {
  if (!PyFloat_CheckExact(number) || Py_REFCNT(tensor) != 1 || !THPVariable_CheckExact(tensor))
    return false;
  const at::Tensor& value = THPVariable_Unpack(tensor);
  TensorImpl* impl = value.unsafeGetTensorImpl();
  if (value.use_count() != 1 || !impl->is_cpu() || impl->dim() != 0 || impl->autograd_meta_ ||
      !impl->dtype().Match<double>() || !impl->storage_.unique() ||
      impl->is_inference() != c10::InferenceMode::is_enabled())
    return false;
  *impl->mutable_data_dtype_initialized<double>() = PyFloat_AS_DOUBLE(number);
  return true;
}

PyObject* tensor_grad(Watcher* watcher, PyObject* base, Query*) {
  type_of(watcher, base);
  if (!is_tensor(base))
    return nullptr;
  const auto* impl = pointee<TensorImpl>(watcher, base, as<THPVariable>(base)->cdata);
  const AutogradMeta* meta = autograd_of(watcher, impl);
  if (!meta)
    return Py_None;
  const auto* grad = pointee<TensorImpl>(watcher, meta, meta->grad_);
  if (!meta->grad_.defined())
    return Py_None;
  // A gradient keeps its Python object from the first time that it has one.
  if (!grad->pyobj_slot_.load_pyobj() && !Ref::steal(THPVariable_Wrap(meta->grad_)))
    PyErr_Clear();
  return pointee<PyObject>(watcher, grad, grad->pyobj_slot_.pyobj_);
}

PyObject* tensor_requires_grad(Watcher* watcher, PyObject* base, Query*) {
  type_of(watcher, base);
  if (!is_tensor(base))
    return nullptr;
  const auto* impl = pointee<TensorImpl>(watcher, base, as<THPVariable>(base)->cdata);
  return requires_grad(watcher, impl) ? Py_True : Py_False;
}

std::string show_dtype(ir::Word dtype) {
  return std::string(c10::getDtypeNames(c10::ScalarType(dtype)).first);
}

std::string device_text(std::uint64_t keys, std::int32_t index) {
  std::string name =
      c10::toString(c10::DispatchKeySet(c10::DispatchKeySet::RAW, keys).highestBackendKey());
  name.resize(std::min(name.size(), name.rfind("Bit")));
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
  return index < 0 ? name : name + ":" + std::to_string(index);
}

std::string show_dispatch_keys(ir::Word keys) {
  return c10::toString(c10::DispatchKeySet(c10::DispatchKeySet::RAW, keys));
}

constexpr ir::HostFunction kTensorGrad = reader<tensor_grad>("tensor_grad");
constexpr ir::HostFunction kRequiresGrad =
    reader<requires_grad>("requires_grad", own_requires_grad);

} // namespace guardjit::python
