#pragma once

#include "bindings.h"

#include "c10/state.h"
#include "c10/tensor.h"
#include "c10/torch_host.h"
#include "readers/numbers.h"
#include "readers/running.h"

#include <fmt/format.h>

namespace guardjit::python {

/// Equal strings become one object: sources are then shared, and dicts match keys by address.
inline Constant key_constant(nb::handle key, bool is_name = false) {
  PyObject* object = Py_NewRef(key.ptr());
  if (PyUnicode_CheckExact(object))
    PyUnicode_InternInPlace(&object);
  return Object::make(Ref::steal(object).get(), is_name);
}

/// Collects the guards of one frame.
class Builder {
public:
  using Dims = std::vector<std::optional<std::int64_t>>;

  Builder(const nb::dict& locals, const nb::tuple& names) : examples(locals.ptr(), names.ptr()) {}

  void add(Source source, Predicate predicate) {
    add(Guard(std::move(source), std::move(predicate)));
  }

  void add(Guard guard) {
    const auto* is = std::get_if<Equals>(&guard.predicate());
    const Source owner =
        is && PyLong_CheckExact(Object::in(is->value)) ? owner_of(guard.source()) : Source();
    const auto* check = std::get_if<HostCheck>(&guard.predicate());
    const bool is_callback = check && check->name.ends_with(checks::kCallback);
    const bool is_output = check && check->name == checks::kOutput;
    const std::size_t index = guards_.size();
    if (!guards_.add(std::move(guard), {}))
      return;
    notes.line_of_guard.push_back(line);
    outputs_ += is_output;
    if (owner)
      notes.owners.emplace(index, examples.find(owner));
    if (is_callback && !text.empty())
      notes.texts.emplace(index, text);
  }

  /// An address that Dynamo took from `object`, named while that is at hand.
  static Constant identity(std::uintptr_t address, PyObject* object) {
    const auto* pointer = ir::from_word<const void*>(address);
    return std::make_shared<Identity>(pointer, object == pointer
                                                   ? identity_text(object)
                                                   : fmt::format("the object at {}", pointer));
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

  std::optional<ShapeExpr> number(const Source& source) {
    PyObject* value = examples.find(source);
    if (value && (PyFloat_CheckExact(value) || PyBool_Check(value)))
      return ShapeExpr(source, PyBool_Check(value) ? NumberType::Bool : NumberType::Float);
    return value && is_word(nullptr, value) ? std::optional(ShapeExpr(source)) : std::nullopt;
  }

  /// Returns false unless it holds in this frame, which it may not where Python needs a big int.
  bool add_shape(const ShapeExpr& condition) {
    const auto program = lower({condition}, TorchHost(examples, false));
    if (!program)
      return false;
    const Holds holds;
    if (!ir::Interpreter(program.value()).run(examples.roots().data()))
      return false;
    add(condition);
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

  std::span<const Guard> guards() const { return guards_; }

  EntryHandle finish(const std::vector<const EntryHandle*>& older) {
    ir::Suspects suspects;
    for (const EntryHandle* handle : older)
      for (const Source& source : handle->entry ? handle->entry->suspects() : Sources())
        suspects.insert(source);
    auto program =
        build_program(std::move(guards_), TorchHost(examples, has_python_tensors), suspects);
    notes.bound = examples.bound();
    notes.settings = implicit_settings();
    return EntryHandle(std::make_shared<Entry>(std::move(program).value(), examples.names(),
                                               outputs_, std::move(notes)));
  }

  Examples examples;
  Notes notes;
  /// For the guards that come next: their place among the notes' lines, and a callback's text.
  std::uint32_t line = 0;
  std::string text;
  /// Whether a tensor has the dispatch key of a subclass that Python implements.
  bool has_python_tensors = false;

private:
  GuardsSet guards_;
  std::size_t outputs_ = 0;
};

} // namespace guardjit::python
