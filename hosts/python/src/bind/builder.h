#pragma once

#include "handles.h"

#include "explain/explainer.h"
#include "lowering/lowering.h"
#include "lowering/python_host.h"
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

inline Sources rest_of(const std::vector<Source>& sources) {
  return {sources.begin() + 1, sources.end()};
}

/// Collects the guards of one frame. A framework adds its own kinds of guard.
class Builder {
public:
  Builder(const nb::dict& locals, const nb::tuple& names) : examples(locals.ptr(), names.ptr()) {
    notes.explainer = &plain_explainer();
  }
  virtual ~Builder() = default;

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

  /// An address that was taken from `object`, named while that is at hand.
  static Constant identity(std::uintptr_t address, PyObject* object) {
    const auto* pointer = ir::from_word<const void*>(address);
    return std::make_shared<Identity>(pointer, object == pointer
                                                   ? identity_text(object)
                                                   : fmt::format("the object at {}", pointer));
  }

  std::optional<ShapeExpr> number(const Source& source) {
    PyObject* value = examples.find(source);
    if (value && (PyFloat_CheckExact(value) || PyBool_Check(value)))
      return ShapeExpr(source, PyBool_Check(value) ? NumberType::Bool : NumberType::Float);
    return value && is_word(nullptr, value) ? std::optional(ShapeExpr(source)) : std::nullopt;
  }

  /// Returns false unless it holds in this frame, which it may not where Python needs a big int.
  bool add_shape(const ShapeExpr& condition) {
    const auto program = lower({condition}, *host());
    if (!program)
      return false;
    const Holds holds(notes.are_guards_hidden);
    if (!ir::Interpreter(program.value()).run(examples.roots().data()))
      return false;
    add(condition);
    return true;
  }

  std::span<const Guard> guards() const { return guards_; }

  std::shared_ptr<Entry> finish(const std::vector<const EntryHandle*>& older) {
    ir::Suspects suspects;
    for (const EntryHandle* handle : older)
      for (const Source& source : handle->entry ? handle->entry->suspects() : Sources())
        suspects.insert(source);
    auto program = build_program(std::move(guards_), *host(), suspects);
    notes.bound = examples.bound();
    return std::make_shared<Entry>(std::move(program).value(), examples.names(), outputs_,
                                   std::move(notes));
  }

  Examples examples;
  Notes notes;
  /// For the guards that come next: their place among the notes' lines, and a callback's text.
  std::uint32_t line = 0;
  std::string text;

protected:
  virtual std::unique_ptr<Host> host() { return std::make_unique<PythonHost>(examples); }

  std::size_t outputs_ = 0;

private:
  GuardsSet guards_;
};

} // namespace guardjit::python
