#include "training.h"

#include "call/eval_hook.h"
#include "call/surroundings.h"
#include "tensors.h"

#include <ATen/Context.h>
#include <ATen/ThreadLocalPythonObjects.h>
#include <ATen/ops/_unsafe_view.h>
#include <torch/csrc/MemoryFormat.h>
#include <torch/csrc/autograd/graph_task.h>

namespace guardjit::python {
namespace {

/// An attribute of an autograd node.
class Field {
public:
  explicit Field(const char* name) : name_(intern(name)) {}

  Ref get(PyObject* node) const {
    return checked(run_python([&] { return PyObject_GetAttr(node, name_); }));
  }
  void set(PyObject* node, const Ref& value) const {
    if (PyObject_SetAttr(node, name_, value.get()) < 0)
      throw PythonError();
  }

private:
  PyObject* name_;
};

struct Fields {
  Field to_save{"to_save"}, saved{"saved_tensors"}, unchecked{"_tensors_no_vc_check"},
      sizes{"symints"}, undifferentiable{"non_differentiable"},
      zero_fills{"_materialize_non_diff_grads"}, release{"maybe_clear_saved_tensors"},
      function{"_forward_cls"}, backward{"backward"};
};

const Fields& fields() {
  static const Fields all;
  return all;
}

void extend(const Ref& list, const Ref& items) {
  if (PyList_SetSlice(list.get(), PY_SSIZE_T_MAX, PY_SSIZE_T_MAX, items.get()) < 0)
    throw PythonError();
}

bool has_layout(const at::Tensor& gradient, const Training::Tangent& tangent) {
  if (const auto* format = as<THPMemoryFormat>(tangent.memory_format.get()))
    return gradient.is_contiguous(format->memory_format);
  return gradient.sizes() == tangent.sizes && gradient.strides() == tangent.strides;
}

/// Stock's code deals with subclasses, sparse and batched gradients.
bool is_plain_gradient(PyObject* gradient) {
  if (as_object(Py_TYPE(gradient)) != THPVariableClass)
    return false;
  const at::Tensor& tensor = THPVariable_Unpack(gradient);
  return tensor.has_storage() && !tensor.is_nested();
}

/// A backward pass may run on a device's thread. It then needs the context variables of the thread
/// that asked for it, as those hold the compiler's settings.
class CallersContext {
public:
  CallersContext() {
    using at::impl::ThreadLocalPythonObjects;
    static const std::string key = "context";
    if (!ThreadLocalPythonObjects::contains(key))
      return;
    const c10::SafePyObject& stashed = *ThreadLocalPythonObjects::get(key);
    if (PyObject* context = stashed.ptr(&stashed.pyinterpreter()); context != Py_None)
      copy_ = checked(PyContext_Copy(context));
    if (copy_ && PyContext_Enter(copy_.get()) < 0)
      throw PythonError();
  }
  CallersContext(const CallersContext&) = delete;
  ~CallersContext() {
    if (copy_)
      PyContext_Exit(copy_.get());
  }

private:
  Ref copy_;
};

} // namespace

Ref Training::forward(PyObject* node, std::span<PyObject* const> inputs) const {
  const Ref outputs = call_generated(forward_code.get(), new_list(inputs), without_autocast,
                                     result_count + unchecked_count + size_count);
  const auto all = sequence_items(outputs.get());
  save(node, all.subspan(result_count));

  Ref results = new_tuple(all.first(result_count));
  const auto items = sequence_items(results.get());
  // Autograd would forbid writes to a view that a custom function returns.
  for (const std::size_t index : unsafe_views) {
    const at::Tensor& view = tensor_in(items[index]);
    Py_SETREF(items[index],
              checked(THPVariable_Wrap(at::_unsafe_view(view, view.sizes()))).release());
  }
  // Autograd passes over what is no tensor, so a tuple hides a view from it.
  for (const std::size_t index : hidden)
    Py_SETREF(items[index], new_tuple(items.subspan(index, 1)).release());

  std::vector<PyObject*> without_gradient;
  for (const std::size_t index : undifferentiable)
    if (is_tensor(items[index]))
      without_gradient.push_back(items[index]);
  if (!without_gradient.empty())
    fields().undifferentiable.set(node, new_tuple(without_gradient));
  fields().zero_fills.set(node, Ref::share(Py_False));
  return results;
}

void Training::save(PyObject* node, std::span<PyObject*> saved) const {
  if (size_count)
    fields().sizes.set(node, new_list(saved.last(size_count)));
  Ref all = new_tuple(saved.first(saved.size() - size_count));
  const auto tensors = sequence_items(all.get());
  // A saved view of an output would keep that output alive, and so its own node.
  for (std::size_t i = 0; i < tensors.size(); ++i)
    if (tensor_in(tensors[i]).is_view() && !(i < saves_input.size() && saves_input[i]))
      Py_SETREF(tensors[i], detached(tensors[i]).release());
  for (const DynamicDims& each : dynamic_saved)
    each.note_on(tensors);
  if (unchecked_count) {
    fields().unchecked.set(node, new_list(tensors.last(unchecked_count)));
    all = new_tuple(tensors.first(tensors.size() - unchecked_count));
  }
  fields().to_save.set(node, all);
}

bool Training::may_run_backward(std::span<PyObject* const> gradients) const {
  // In each of these cases stock raises, or records the pass so as to refuse its gradient later.
  if (c10::GradMode::is_enabled() ||
      (overwrites_saved && torch::autograd::get_current_graph_task_keep_graph()) ||
      (is_nondeterministic && at::globalContext().deterministicAlgorithms()))
    return false;
  return gradients.size() == result_count &&
         std::ranges::all_of(
             tangents,
             [&](const Tangent& it) { return is_plain_gradient(gradients[it.output]); }) &&
         current_surroundings() == Surroundings::Ordinary && may_skip_wrappers();
}

Ref Training::backward_inputs(PyObject* node, PyObject* gradients) const {
  static PyObject* const coerce = import_object("torch._functorch._aot_autograd.runtime_wrappers",
                                                "coerce_to_expected_memory_format");
  Ref inputs = new_list({});
  if (size_count)
    extend(inputs, fields().sizes.get(node));
  extend(inputs, fields().saved.get(node));
  if (unchecked_count)
    extend(inputs, fields().unchecked.get(node));
  for (const Tangent& tangent : tangents) {
    Ref gradient = checked(PySequence_GetItem(gradients, Py_ssize_t(tangent.output)));
    if (!has_layout(tensor_in(gradient.get()), tangent))
      gradient = checked(call_object(coerce, std::array{gradient.get(), tangent.layout.get()}));
    if (PyList_Append(inputs.get(), gradient.get()) < 0)
      throw PythonError();
  }
  // The graph now holds the only references, and frees each tensor after its last use.
  if (PyList_SetSlice(gradients, 0, PY_SSIZE_T_MAX, nullptr) < 0)
    throw PythonError();
  checked(call_object(fields().release.get(node).get(), {}));
  return inputs;
}

Ref Training::backward(PyObject* node, PyObject* gradients) {
  if (backward_code && PyList_CheckExact(gradients)) {
    const EvalHook off(Py_None);
    if (may_run_backward(sequence_items(gradients))) {
      ++direct_calls;
      const Ref inputs = backward_inputs(node, gradients);
      const CallersContext context;
      const Ref outputs = call_generated(backward_code.get(), inputs, without_autocast, 0);
      return checked(PySequence_Tuple(outputs.get()));
    }
  }
  return backward_by_stock(node, gradients);
}

Ref Training::backward_by_stock(PyObject* node, PyObject* gradients) {
  ++wrapped_calls;
  const Ref stock = fields().backward.get(fields().function.get(node).get());
  Ref outputs = checked(call_object(stock.get(), std::array{node, gradients}));
  if (!std::exchange(has_sought_backward, true)) {
    const EvalHook off(Py_None);
    const Ref found = checked(call_object(find_backward.get(), {&node, 1}));
    PyObject* code = PyTuple_GET_ITEM(found.get(), 0);
    overwrites_saved = PyTuple_GET_ITEM(found.get(), 1) != Py_False;
    backward_code = Ref::share(code == Py_None ? nullptr : code);
  }
  return outputs;
}

} // namespace guardjit::python
