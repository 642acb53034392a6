#include "torch_framework.h"

#include "readers/attributes.h"
#include "readers/dicts.h"
#include "readers/framework.h"
#include "readers/known_function.h"
#include "storage.h"
#include "tensor.h"
#include "tensor_array.h"

#include <ATen/PythonTorchFunctionTLS.h>

#include <algorithm>

namespace guardjit::python {
namespace {

using at::impl::PythonTorchFunctionTLS;

const PyTypeObject* torch_class(std::string_view path) {
  return as<PyTypeObject>(import_object("torch", path));
}

/// The code of `nn.Module.__getattr__`, or null if the program has replaced that function.
const PyObject* module_getattr_code() {
  static constinit KnownFunction known("torch.nn.modules.module", "Module.__getattr__");
  PyObject* function = import_object("torch.nn", "Module.__getattr__");
  return known.is(function) ? PyFunction_GET_CODE(function) : nullptr;
}

bool is_plain_dict(PyObject* answer) {
  return is_object(answer) && (PyDict_CheckExact(answer) || PyODict_CheckExact(answer));
}

class TorchFramework final : public Framework {
public:
  TorchFramework() {
    atom_type = torch_class("device");
    tuple_type = torch_class("Size");
  }

  bool is_transient(PyObject* object) const override { return is_tensor(object); }

  // A subclass may answer for itself, through `__torch_function__`.
  const ArrayLayout* layout_of(PyObject* object) const override {
    const bool is_plain = Py_TYPE(object) == tensor_ || Py_TYPE(object) == parameter_;
    return is_plain ? &tensor_array_layout() : nullptr;
  }

  PyObject* read_getter(Watcher* watcher, const PyGetSetDescrObject& getter,
                        PyObject* object) const override {
    const std::string_view name =
        getter.d_common.d_type == tensor_base_ ? getter.d_getset->name : "";
    return name == "grad"            ? tensor_grad(watcher, object, nullptr)
           : name == "requires_grad" ? tensor_requires_grad(watcher, object, nullptr)
                                     : kUnknown;
  }

  // A module's `__getattr__` looks in three of its dicts, and then raises, which is slow. Any other
  // kind of dict could answer `in` with code of its own, so it is left to that function.
  bool finds_nothing(PyObject* getattr, PyObject* object, Query* name) const override {
    static Query own(intern("__dict__"));
    static Query tables[] = {Query(intern("_parameters")), Query(intern("_buffers")),
                             Query(intern("_modules"))};
    if (!PyFunction_Check(getattr) || PyFunction_GET_CODE(getattr) != module_getattr_)
      return false;
    PyObject* attributes = generic_attribute(nullptr, object, &own);
    return is_plain_dict(attributes) && std::ranges::all_of(tables, [&](Query& key) {
             PyObject* table = dict_item(nullptr, attributes, &key);
             return !table || (is_plain_dict(table) && !dict_item(nullptr, table, name));
           });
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
  const PyTypeObject* tensor_ = torch_class("Tensor");
  const PyTypeObject* parameter_ = torch_class("nn.Parameter");
  const PyObject* module_getattr_ = module_getattr_code();
};

} // namespace

void install_torch_framework() { framework = new TorchFramework; }

} // namespace guardjit::python
