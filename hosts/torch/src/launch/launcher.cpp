#include "launcher.h"

#include "tensors.h"

#include <ATen/FunctionalTensorWrapper.h>
#include <boost/container/small_vector.hpp>
#include <c10/core/AutogradState.h>
#include <torch/csrc/autograd/VariableTypeUtils.h>

namespace guardjit::python {
namespace {

/// Training::forward() hides a view from autograd in a tuple.
PyObject* unboxed(PyObject* result) {
  return PyTuple_CheckExact(result) ? PyTuple_GET_ITEM(result, 0) : result;
}

/// Whether replaying the view would give a tensor just like the window that the graph has returned,
/// with no more for autograd to know than its base.
bool is_as_replayed(const Launcher::View& view, const at::Tensor& whole, const at::Tensor& part) {
  // Both address the same elements, which fixes the stride only of a dimension that has several.
  const auto has_open_stride = [](std::int64_t size) { return size < 2; };
  if (view.operations && (!view.only_strides || std::ranges::any_of(part.sizes(), has_open_stride)))
    return false;
  return !view.requires_grad && !whole._fw_grad(0).defined() && whole.key_set() == part.key_set() &&
         whole.unsafeGetTensorImpl()->support_as_strided() &&
         !c10::AutogradState::get_tls_state().get_view_replay_enabled() &&
         !c10::impl::tls_is_dispatch_key_excluded(c10::DispatchKey::ADInplaceOrView);
}

/// Makes the window itself the view, which saves a second tensor. Only the graph's tuple of outputs
/// may hold it, so nobody sees it change.
bool try_adopt(const Launcher::View& view, const at::Tensor& whole, PyObject* output) {
  using torch::autograd::CreationMeta;
  const at::Tensor& part = tensor_in(output);
  if (Py_REFCNT(output) != 1 || part.use_count() != 1 ||
      part.unsafeGetTensorImpl()->autograd_meta() || !is_as_replayed(view, whole, part))
    return false;
  const CreationMeta mode = c10::InferenceMode::is_enabled() ? CreationMeta::INFERENCE_MODE
                            : c10::GradMode::is_enabled()    ? CreationMeta::DEFAULT
                                                             : CreationMeta::NO_GRAD_MODE;
  torch::autograd::as_view(whole, part, true, true, nullptr, nullptr, mode);
  return true;
}

/// Returns null for anything but the two usual cases: operations that can be replayed, and a window
/// that Inductor has made on the base's storage.
Ref try_view(const Launcher::View& view, PyObject* base, PyObject* output) {
  const at::Tensor& whole = tensor_in(base);
  const at::Tensor& part = tensor_in(output);
  if (whole.requires_grad() != view.requires_grad)
    return {};
  const bool is_window = part.has_storage() && whole.has_storage() && !part.is_view() &&
                         part.dtype() == whole.dtype() && part.is_alias_of(whole);
  if (is_window && try_adopt(view, whole, output))
    return Ref::share(output);
  if (view.operations) {
    const at::Tensor made =
        at::functionalization::impl::apply_view_meta_sequence(whole, view.steps);
    return made.sizes() == part.sizes() ? checked(THPVariable_Wrap(made)) : Ref();
  }
  if (!is_window)
    return {};
  return checked(
      THPVariable_Wrap(whole.as_strided(part.sizes(), part.strides(), part.storage_offset())));
}

Ref make_view(const Launcher::View& view, PyObject* base, PyObject* output) {
  if (!view.by_stock)
    return Ref::share(base);
  Ref made = try_view(view, base, output);
  return made ? made : checked(call_object(view.by_stock.get(), std::array{base, output}));
}

void update(PyObject* input, bool is_leaf, PyObject* value) {
  static PyObject* const copy = intern("copy_");
  // Autograd refuses a write to a leaf that needs a gradient. The program made it unseen.
  const Ref target =
      is_leaf && tensor_in(input).requires_grad() ? detached(input) : Ref::share(input);
  checked(run_python([&] { return PyObject_CallMethodOneArg(target.get(), copy, value); }));
}

/// Sets this thread's autograd state for a graph, and then puts it back.
class AutogradScope {
public:
  explicit AutogradScope(bool is_training) {
    state_.set_grad_mode(is_training);
    state_.set_view_replay_enabled(replayed_views_ || is_training);
  }
  AutogradScope(const AutogradScope&) = delete;
  ~AutogradScope() {
    state_.set_grad_mode(had_grad_);
    state_.set_view_replay_enabled(replayed_views_);
  }

private:
  c10::AutogradState& state_ = c10::AutogradState::get_tls_state();
  bool had_grad_ = state_.get_grad_mode(), replayed_views_ = state_.get_view_replay_enabled();
};

} // namespace

ViewOperations view_operations_in(PyObject* list) {
  return list ? py::handle(list).cast<ViewOperations>() : ViewOperations();
}

Ref Launcher::run(std::span<PyObject* const> inputs) const {
  const Ref given = new_list(inputs);
  if (held_inputs && PyList_SetSlice(given.get(), 0, 0, held_inputs.get()) < 0)
    throw PythonError();
  inputs = sequence_items(given.get());
  const bool needs_finish = !updates.empty() || !views.empty();
  // The generated code empties its list, and the last steps need the inputs.
  boost::container::small_vector<Ref, 8> kept;
  if (needs_finish)
    std::ranges::transform(inputs, std::back_inserter(kept), Ref::share);
  for (const std::size_t index : written)
    if (const at::Tensor& tensor = tensor_in(inputs[index]); !tensor.is_inference())
      tensor.unsafeGetTensorImpl()->bump_version();

  Ref outputs = is_training ? train(given) : infer(given);
  if (needs_finish)
    outputs = finish({kept.data(), kept.size()}, outputs.get());
  for (const DynamicDims& each : dynamic_outputs)
    each.note_on(sequence_items(outputs.get()));
  if (final_grad_mode)
    c10::GradMode::set_enabled(*final_grad_mode);
  return outputs;
}

Ref Launcher::infer(const Ref& inputs) const {
  const AutogradScope scope(false);
  return call_generated(function.get(), inputs, without_autocast, result_count());
}

Ref Launcher::train(const Ref& inputs) const {
  const auto arguments = sequence_items(inputs.get());
  for (const std::size_t index : detached_inputs)
    if (is_tensor(arguments[index]))
      Py_SETREF(arguments[index], detached(arguments[index]).release());
  const AutogradScope scope(true);
  // The hooks that pack saved tensors run inside `apply`, after the generated code.
  const AutocastOff off(without_autocast);
  return checked(call_object(function.get(), arguments));
}

Ref Launcher::finish(std::span<const Ref> inputs, PyObject* all) const {
  std::span<PyObject* const> results = sequence_items(all);
  for (std::size_t i = 0; i < updates.size(); ++i)
    update(inputs[updates[i].input].get(), updates[i].is_leaf, results[i]);
  results = results.subspan(updates.size());
  // The graph's own tuple will do if nobody else has it, and no view still needs what it held.
  const bool is_reusable = PyTuple_CheckExact(all) && Py_REFCNT(all) == 1 &&
                           std::size_t(Py_SIZE(all)) == output_count &&
                           std::ranges::all_of(views, &View::is_of_input);
  Ref outputs = is_reusable ? Ref::share(all) : new_tuple(results.first(output_count));
  for (const View& view : views) {
    PyObject* base = view.is_of_input ? inputs[view.base].get() : unboxed(results[view.base]);
    Ref made = make_view(view, base, unboxed(results[view.output]));
    Py_SETREF(sequence_items(outputs.get())[view.output], made.release());
  }
  return outputs;
}

} // namespace guardjit::python
