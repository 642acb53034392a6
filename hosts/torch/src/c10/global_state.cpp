#include "global_state.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/PythonTorchFunctionTLS.h>
#include <ATen/autocast_mode.h>

namespace guardjit::python {
namespace {

/// Empty while autocast is on for any device.
std::optional<GlobalState> read_global_state() {
  if (!c10::impl::tls_local_dispatch_key_set().excluded_.has_all(c10::autocast_dispatch_keyset))
    return std::nullopt;
  const at::Context& context = at::globalContext();
  return GlobalState{
      .has_grad = at::GradMode::is_enabled(),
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

bool global_state_holds(GlobalStateCheck* guard) {
  const std::optional<GlobalState> state = read_global_state();
  if (state && state == guard->accepted)
    return true;
  PyObject* check = guard->check.get();
  if (Ref::steal(PyCFunction_GET_FUNCTION(check)(PyCFunction_GET_SELF(check), nullptr)).get() !=
      Py_True)
    return false;
  guard->accepted = state;
  return true;
}

} // namespace

std::pair<std::string, std::string> global_states(PyObject* check) {
  const auto json = [](PyObject* guard) {
    const Ref text =
        Ref::steal(guard ? PyObject_CallMethod(guard, "__getstate__", nullptr) : nullptr);
    const char* utf8 = text ? PyUnicode_AsUTF8(text.get()) : nullptr;
    PyErr_Clear();
    return std::string(utf8 ? utf8 : "");
  };
  PyObject* before = PyCFunction_GET_SELF(check);
  const Ref now = Ref::steal(PyObject_CallNoArgs(as_object(Py_TYPE(before))));
  return {json(before), json(now.get())};
}

constexpr ir::HostFunction kGlobalStateHolds =
    ir::host_function<global_state_holds>("global_state_holds", ir::Effect::Reads);

} // namespace guardjit::python
