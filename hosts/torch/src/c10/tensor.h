#pragma once

#include "readers/reader.h"

#include <guardjit/ir/builder.h>

#include <optional>

// Tensors, read through c10's own layout.

namespace guardjit::python {

/// These are the offsets of a tensor's fields, by the headers that this was built with.
struct TensorLayout {
  /// In the Python object.
  std::int32_t impl;
  /// In the TensorImpl. `policy` is 16 bits, of which `policy_mask` are zero in a plain tensor.
  std::int32_t keys, dtype, device_index, policy, rank, dims, storage_offset;
  std::uint16_t policy_mask;
  /// Up to this rank, sizes and then strides lie at `dims`, each in this many words. Past it,
  /// `dims` holds a pointer to them.
  std::int64_t inline_rank;
};
extern const TensorLayout kTensorLayout;

bool is_tensor(PyObject* object);

/// Loads the TensorImpl of a tensor, and exits unless its metadata is plain fields.
ir::Operand load_plain_impl(ir::Builder& out, ir::Operand tensor);

struct TensorFacts {
  std::int32_t dtype;
  std::int32_t device_index;
  std::int64_t rank;
  bool requires_grad;
  std::uint64_t keys;
};
/// Empty unless `object` is a tensor whose sizes, strides and device are plain fields.
std::optional<TensorFacts> plain_tensor_facts(PyObject* object);

/// Writes a float into a tensor that was made from an earlier one. Returns false unless nothing
/// else can see the tensor, and it cannot be told from a new one.
bool refill_scalar(PyObject* tensor, PyObject* number);

/// These read `base.grad` and `base.requires_grad`.
Step tensor_grad, tensor_requires_grad;

extern const ir::HostFunction kTensorGrad;
/// Takes a TensorImpl.
extern const ir::HostFunction kRequiresGrad;

std::string show_dtype(ir::Word dtype);
std::string show_dispatch_keys(ir::Word keys);
/// "cpu", "cuda:1"
std::string device_text(std::uint64_t keys, std::int32_t index);

} // namespace guardjit::python
