#include "torch_framework.h"

#include "readers/framework.h"
#include "storage.h"
#include "tensor.h"
#include "versions.h"

#include <ATen/PythonTorchFunctionTLS.h>

namespace guardjit::python {
namespace {

using at::impl::PythonTorchFunctionTLS;

const PyTypeObject* torch_class(std::string_view path) {
  return as<PyTypeObject>(import_object("torch", path));
}

class TorchFramework final : public Framework {
public:
  TorchFramework() {
    atom_type = torch_class("device");
    tuple_type = torch_class("Size");
    ignores_set_overrides = kSinceTorch214;
  }

  bool is_transient(PyObject* object) const override { return is_tensor(object); }

  PyObject* read_getter(Watcher* watcher, const PyGetSetDescrObject& getter,
                        PyObject* object) const override {
    const std::string_view name =
        getter.d_common.d_type == tensor_base_ ? getter.d_getset->name : "";
    return name == "grad"            ? tensor_grad(watcher, object, nullptr)
           : name == "requires_grad" ? tensor_requires_grad(watcher, object, nullptr)
                                     : kUnknown;
  }

  const ir::HostFunction* reader_for(std::uint16_t method) const override {
    return Method(method) == kGradMethod ? &kTensorGrad : &kTensorStorage;
  }

  // Dynamo's own guards also run with `__torch_function__` off.
  int mute() const override {
    const int before = PythonTorchFunctionTLS::get_disabled_state();
    PythonTorchFunctionTLS::set_disabled_state(at::impl::ALL_DISABLED);
    return before;
  }
  void unmute(int before) const override {
    PythonTorchFunctionTLS::set_disabled_state(at::impl::TorchFunctionDisabledState(before));
  }

private:
  const PyTypeObject* tensor_base_ = torch_class("_C.TensorBase");
};

} // namespace

void install_torch_framework() { delete std::exchange(framework, new TorchFramework); }

} // namespace guardjit::python
