#include "torch_host.h"

#include "global_state.h"
#include "readers/sequences.h"
#include "state.h"
#include "storage.h"
#include "tensor.h"
#include "versions.h"

namespace guardjit::python {
namespace {

using ir::Aspect;
using ir::Op;
using ir::Operand;

constexpr Aspect kNotRowMajor{"expected strides in row-major order"};
constexpr Aspect kKeys = ir::aspect_of(ir::Property::DispatchKeys, show_dispatch_keys);
constexpr Aspect kDtype = ir::aspect_of(ir::Property::Dtype, show_dtype);
constexpr Aspect kDevice = ir::aspect_of(ir::Property::Device);
constexpr Aspect kGrad = ir::aspect_of(ir::Property::RequiresGrad, ir::show_bool);
constexpr Aspect kRank = ir::aspect_of(ir::Property::Rank);
constexpr Aspect kSize = ir::aspect_of(ir::Property::Size);
constexpr Aspect kStride = ir::aspect_of(ir::Property::Stride);

class TorchLowering : public Lowering {
public:
  using Lowering::Lowering;

  /// Returns false if the check is none of PyTorch's own.
  bool try_check(const Guard& guard, const HostCheck& host) {
    const auto number = [&](std::size_t index) {
      return out_.constant(
          *(*host.argument.get_if<Constant::List>())[index].get_if<std::int64_t>());
    };
    if (host.name == checks::kOutput && is_tensor_number(guard.source())) {
      store_output(host, tensor_number(guard.source()));
    } else if (host.name == checks::kGlobalState) {
      PyObject* argument = Object::in(host.argument);
      const auto make = [&] { return GlobalStateCheck::from(argument); };
      out_.require(out_.call(kGlobalStateHolds, out_.data<GlobalStateCheck>(argument, make)));
    } else if (host.name == checks::kModes) {
      out_.require(out_.call(kModesAre, out_.constant(Object::in(host.argument))));
    } else if (host.name == checks::kNoFunctorch) {
      out_.require(out_.call(kNoFunctorchLayers));
    } else if (host.name == checks::kHooks) {
      out_.require(out_.call(kInlinedHooksAre, number(0), number(1)));
    } else if (host.name == checks::kOverlap) {
      const auto storages = reach_all(guard.sources());
      const bool overlaps = *(*host.argument.get_if<Constant::List>())[1].get_if<bool>();
      out_.expect(out_.call(kMemoryOverlaps, out_.list(storages), out_.constant(storages.size()),
                            number(0)),
                  out_.constant(overlaps));
    } else {
      return false;
    }
    return true;
  }

  /// From 2.14 on, Dynamo's guard on a set's length ignores the `__len__` of a subclass.
  bool try_set_size(const Guard& guard) {
    const auto* is = std::get_if<LengthIs>(&guard.predicate());
    if (!since_torch_2_14() || !is || !PyAnySet_Check(examples_[guard.source()].value.get()))
      return false;
    expect_length(guard, kSetSize, is->length);
    return true;
  }

  /// The TensorImpl of a plain tensor of this class.
  Operand tensor_impl(const Source& source, PyObject* type) {
    const Operand object = reach(source);
    owned(type);
    expect_class(object, as<PyTypeObject>(type));
    return load_plain_impl(out_, object);
  }

  void expect_rank(Operand impl, std::int64_t rank) {
    out_.expect(out_.load(Op::LoadI64, impl, kTensorLayout.rank), out_.constant(rank), &kRank);
  }

  Operand dim(Operand impl, std::int64_t rank, std::int64_t index, bool stride) {
    const TensorLayout& at = kTensorLayout;
    const std::int64_t offset = (index + (stride ? std::max(rank, at.inline_rank) : 0)) * 8;
    return rank <= at.inline_rank
               ? out_.load(Op::LoadI64, impl, at.dims + offset)
               : out_.load(Op::LoadI64, out_.load(Op::LoadRef, impl, at.dims), offset);
  }

  void match(const Guard& guard, const TensorMatch& tensor, bool python_tensors) {
    const TensorLayout& at = kTensorLayout;
    const auto& extra = *tensor.extra.get_if<Constant::List>();
    const auto rank = std::ssize(tensor.sizes);
    const Operand impl = tensor_impl(guard.source(), Object::in(extra[0]));
    out_.expect(out_.load(Op::LoadU16, impl, at.dtype), out_.constant(tensor.dtype), &kDtype);
    out_.expect(out_.load(Op::LoadI8, impl, at.device_index), out_.constant(tensor.device),
                &kDevice);
    match_requires_grad(impl, tensor.flags);
    const Operand own_keys = out_.load(Op::LoadI64, impl, at.keys);
    const Operand keys = out_.emit(Op::Or, own_keys, out_.call(kIncludedKeys));
    out_.expect(out_.emit(Op::And, keys, out_.call(kKeptKeys, out_.literal(python_tensors))),
                out_.constant(*extra[1].get_if<std::int64_t>()), &kKeys);
    // Last, as an explanation cannot go on past another rank.
    expect_rank(impl, rank);
    for (const bool strides : {false, true}) {
      const TensorMatch::Dims& dims = strides ? tensor.strides : tensor.sizes;
      for (int i = 0; i < std::ssize(dims); ++i)
        if (dims[i])
          out_.expect(dim(impl, rank, i, strides), out_.constant(*dims[i]),
                      strides ? &kStride : &kSize, i);
    }
    if (tensor.flags & kRowMajor)
      match_row_major(impl, tensor);
  }

  void match_requires_grad(Operand impl, std::uint64_t flags) {
    if (flags & kAnyRequiresGrad)
      return;
    Operand found = out_.call(kRequiresGrad, impl);
    if (flags & kAnyIfGradIsOff)
      found = out_.emit(Op::And, found, out_.call(kGradIsOn));
    out_.expect(found, out_.constant(flags & kExpectsRequiresGrad), &kGrad);
  }

  /// Every size is fixed, and only dimensions of size one have an open stride.
  void match_row_major(Operand impl, const TensorMatch& tensor) {
    const auto rank = std::ssize(tensor.sizes);
    for (std::int64_t i = 0; i < rank; ++i) {
      if (tensor.strides[i])
        continue;
      const std::int64_t next = i + 1;
      const Operand least = next == rank ? out_.literal(1)
                            : tensor.strides[next]
                                ? out_.constant(*tensor.strides[next] * tensor.sizes[next].value())
                                : dim(impl, rank, next, true);
      out_.require(out_.emit(Op::Le, least, dim(impl, rank, i, true)), &kNotRowMajor);
    }
  }

  Operand tensor_number(const Source& source) {
    PyObject* tensor = examples_[source.base()].value.get();
    const auto facts = plain_tensor_facts(tensor);
    const auto* index = source.key().get_if<std::int64_t>();
    if (!facts || (index && (*index < 0 || *index >= facts->rank)))
      throw Error("it is not a dimension of a plain tensor");
    const Operand impl = tensor_impl(source.base(), as_object(Py_TYPE(tensor)));
    expect_rank(impl, facts->rank);
    return index ? dim(impl, facts->rank, *index, source.access() == Access::Stride)
                 : out_.load(Op::LoadI64, impl, kTensorLayout.storage_offset);
  }
};

} // namespace

bool is_tensor_number(const Source& source) {
  return source.access() >= Access::Size && source.access() <= Access::StorageOffset;
}

void TorchHost::lower(const Guard& guard, const GuardsSet& guards, ir::Builder& out) const {
  TorchLowering lowering(examples_, guards, out);
  const auto* check = std::get_if<HostCheck>(&guard.predicate());
  if (const auto* tensor = std::get_if<TensorMatch>(&guard.predicate()))
    lowering.match(guard, *tensor, python_tensors_);
  else if (!(check ? lowering.try_check(guard, *check) : lowering.try_set_size(guard)))
    lowering.lower(guard);
}

Operand TorchHost::lower_number(const Source& source, NumberType type, const GuardsSet& guards,
                                ir::Builder& out) const {
  TorchLowering lowering(examples_, guards, out);
  return is_tensor_number(source) ? lowering.tensor_number(source) : lowering.number(source, type);
}

} // namespace guardjit::python
