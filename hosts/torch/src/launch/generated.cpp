#include "generated.h"

#include "c10/versions.h"
#include "readers/module_global.h"
#include "tensors.h"

#include <ATen/PythonTorchFunctionTLS.h>

#include <fmt/format.h>

namespace guardjit::python {
namespace {

/// `torch.set_default_device` works by a mode that acts only on calls that make a tensor anew.
bool has_only_device_modes() {
  using at::impl::PythonTorchFunctionTLS;
  static PyObject* const device_mode = import_object("torch.utils._device", "DeviceContext");
  for (std::int64_t i = PythonTorchFunctionTLS::stack_len(); i-- > 0;) {
    const c10::SafePyObject& mode = *PythonTorchFunctionTLS::get_stack_at(i);
    if (as_object(Py_TYPE(mode.ptr(&mode.pyinterpreter()))) != device_mode)
      return false;
  }
  return true;
}

std::optional<ModuleGlobal> records_graphs;

} // namespace

void expect_inductor() {
  records_graphs = ModuleGlobal("torch._inductor.debug", "RECORD_GRAPH_EXECUTION");
}

bool may_skip_wrappers() {
  static ModuleGlobal flags[] = {
      {"torch.autograd.profiler", "_is_profiler_enabled"},
      {"torch._dynamo.compiled_autograd", "compiled_autograd_enabled"},
      {"torch._dynamo.compiled_autograd", "in_compiled_autograd_region"},
  };
  for (ModuleGlobal& flag : flags)
    if (flag.get() != Py_False)
      return false;
  if (records_graphs && records_graphs->get() != Py_False)
    return false;
  return !c10::impl::tls_local_dispatch_key_set().included_.has(c10::DispatchKey::Python) &&
         has_only_device_modes();
}

Ref call_generated(PyObject* function, const Ref& inputs, bool without_autocast,
                   std::size_t count) {
  const AutocastOff off(without_autocast);
  // The free slot lets a bound method put `self` in front without copying.
  PyObject* arguments[] = {nullptr, inputs.get()};
  Ref outputs = checked(run_python([&] {
    return PyObject_Vectorcall(function, arguments + 1, 1 | PY_VECTORCALL_ARGUMENTS_OFFSET,
                               nullptr);
  }));
  if (!PyTuple_Check(outputs.get()) && !PyList_Check(outputs.get()))
    outputs = checked(PyTuple_Pack(1, outputs.get()));
  if (const std::size_t found = Py_SIZE(outputs.get()); found < count)
    throw Error(fmt::format("expected {} outputs of a graph, found {}", count, found));
  return outputs;
}

Ref detached(PyObject* tensor) {
  static PyObject* const name = intern("detach");
  return checked(run_python([&] { return PyObject_CallMethodNoArgs(tensor, name); }));
}

void DynamicDims::note_on(std::span<PyObject*> tensors) const {
  static PyObject* const name = intern(since_torch_2_13() ? "_dynamo_propagated_dynamic_indices"
                                                          : "_dynamo_weak_dynamic_indices");
  PyObject* tensor = tensors[index];
  const int has_some = has_attribute(tensor, name);
  if (has_some < 0)
    throw PythonError();
  const Ref all = checked(
      has_some ? PyNumber_InPlaceOr(checked(PyObject_GetAttr(tensor, name)).get(), dims.get())
               : PySet_New(dims.get()));
  if (PyObject_SetAttr(tensor, name, all.get()) < 0)
    throw PythonError();
}

} // namespace guardjit::python
