#pragma once

#include "bindings.h"

#include "bind/builder.h"
#include "c10/tensor.h"
#include "c10/torch_host.h"
#include "explain/torch_explainer.h"

namespace guardjit::python {

/// Collects the guards of one of Dynamo's frames.
class TorchBuilder final : public Builder {
public:
  using Dims = std::vector<std::optional<std::int64_t>>;

  TorchBuilder(const nb::dict& locals, const nb::tuple& names) : Builder(locals, names) {
    notes.explainer = &torch_explainer();
    notes.are_guards_hidden = true;
  }

  /// Returns false for a tensor whose metadata is not plain fields.
  bool add_tensor(const Source& source, nb::handle value, nb::handle type, std::uint64_t keys,
                  bool has_python_key, const Dims& sizes, const Dims& strides,
                  std::uint64_t slack) {
    const auto facts = plain_tensor_facts(value.ptr());
    if (!facts || !plain_tensor_facts(examples[source].value.get()) ||
        std::ssize(sizes) != facts->rank || strides.size() != sizes.size())
      return false;
    has_python_tensors |= has_python_key;
    add(source, TensorMatch{facts->dtype,
                            facts->device_index,
                            (facts->requires_grad ? kExpectsRequiresGrad : 0) | slack,
                            {sizes.begin(), sizes.end()},
                            {strides.begin(), strides.end()},
                            Constant::List{Object::make(type.ptr()), keys}});
    return true;
  }

  /// Has the check hand out these objects, or sizes and strides, in order.
  void add_outputs(const std::vector<std::variant<Source, ShapeExpr>>& outputs) {
    for (const auto& output : outputs) {
      const auto* number = std::get_if<ShapeExpr>(&output);
      add(number ? number->source() : std::get<Source>(output),
          HostCheck{checks::kOutput, outputs_});
    }
  }

  /// Whether reaching a source calls a function of Dynamo's.
  static bool is_computed(const Source& source) {
    return source && (source.access() == Access::Apply || is_computed(source.base()));
  }

  /// Whether a tensor has the dispatch key of a subclass that Python implements.
  bool has_python_tensors = false;

private:
  std::unique_ptr<Host> host() override {
    return std::make_unique<TorchHost>(examples, has_python_tensors);
  }
};

} // namespace guardjit::python
