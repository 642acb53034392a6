#include "global_state.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/PythonTorchFunctionTLS.h>
#include <ATen/autocast_mode.h>

namespace guardjit::python {
namespace {

/// Empty while autocast is on for any device.
std::optional<GlobalState> read_global_state(bool has_grad) {
  if (!c10::impl::tls_local_dispatch_key_set().excluded_.has_all(c10::autocast_dispatch_keyset))
    return std::nullopt;
  const at::Context& context = at::globalContext();
  return GlobalState{
      .has_grad = has_grad,
      .caches_casts = at::autocast::is_autocast_cache_enabled(),
      .is_deterministic = context.deterministicAlgorithms(),
      .only_warns = context.deterministicAlgorithmsWarnOnly(),
      .torch_function = at::impl::PythonTorchFunctionTLS::get_disabled_state(),
      .matmul_precision =
          int(context.float32Precision(at::Float32Backend::CUDA, at::Float32Op::MATMUL)),
      .fp16_reduction = int(context.allowFP16ReductionCuBLAS()),
      .bf16_reduction = int(context.allowBF16ReductionCuBLAS()),
      .threads = at::get_num_threads(),
      .default_dtype = int(c10::get_default_dtype_as_scalartype()),
  };
}

bool grad_is_on() { return at::GradMode::is_enabled(); }

/// Dynamo's guard compares the grad mode too, so it is shown the one that it expects.
bool grad_mode_for(const GlobalStateCheck& guard) {
  return guard.assumed_grad_mode ? *guard.assumed_grad_mode : grad_is_on();
}

bool global_state_holds(GlobalStateCheck* guard) {
  const bool has_grad = grad_mode_for(*guard);
  const std::optional<GlobalState> state = read_global_state(has_grad);
  if (state && state == guard->accepted)
    return true;
  const at::AutoGradMode shown(has_grad);
  PyObject* check = guard->check.get();
  if (Ref::steal(PyCFunction_GET_FUNCTION(check)(PyCFunction_GET_SELF(check), nullptr)).get() !=
      Py_True)
    return false;
  guard->accepted = state;
  return true;
}

} // namespace

GlobalStateCheck GlobalStateCheck::from(PyObject* argument) {
  PyObject* mode = PyTuple_GET_ITEM(argument, 1);
  return {Ref::share(PyTuple_GET_ITEM(argument, 0)),
          mode == Py_None ? std::nullopt : std::optional(mode == Py_True)};
}

std::pair<std::string, std::string> global_states(PyObject* argument) {
  const auto json = [](PyObject* guard) {
    const Ref text =
        Ref::steal(guard ? PyObject_CallMethod(guard, "__getstate__", nullptr) : nullptr);
    const char* utf8 = text ? PyUnicode_AsUTF8(text.get()) : nullptr;
    PyErr_Clear();
    return std::string(utf8 ? utf8 : "");
  };
  const auto expected = GlobalStateCheck::from(argument);
  const at::AutoGradMode shown(grad_mode_for(expected));
  PyObject* before = PyCFunction_GET_SELF(expected.check.get());
  const Ref now = Ref::steal(PyObject_CallNoArgs(as_object(Py_TYPE(before))));
  return {json(before), json(now.get())};
}

constexpr ir::HostFunction kGlobalStateHolds =
    ir::host_function<global_state_holds>("global_state_holds", ir::Effect::Reads);
constexpr ir::HostFunction kGradIsOn =
    ir::host_function<grad_is_on>("grad_is_on", ir::Effect::Reads);

} // namespace guardjit::python
