// Built with -fno-access-control, to say which private fields the answer rests on.

#include "storage.h"

#include "tensor.h"

#include <torch/csrc/Storage.h>
#include <torch/csrc/autograd/python_variable.h>

namespace guardjit::python {
namespace {

/// The pointer that `field` wraps.
template <class T, class Field>
T* follow(Watcher* watcher, const void* owner, const Field& field) {
  static_assert(sizeof field == sizeof(void*));
  return static_cast<T*>(mutable_field(watcher, owner, reinterpret_cast<void* const&>(field)));
}

PyObject* tensor_storage(Watcher* watcher, PyObject* base, Site*) {
  type_of(watcher, base);
  if (!is_tensor(base))
    return nullptr;
  const auto* impl = follow<c10::TensorImpl>(watcher, base, as<THPVariable>(base)->cdata);
  const auto* storage = follow<c10::StorageImpl>(watcher, impl, impl->storage_);
  if (!storage)
    return nullptr;
  // A storage keeps its Python object from the first time that it has one.
  if (!storage->pyobj_slot_.load_pyobj() && !Ref::steal(THPStorage_Wrap(impl->storage_)))
    PyErr_Clear();
  return follow<PyObject>(watcher, storage, storage->pyobj_slot_.pyobj_);
}

} // namespace

constexpr ir::HostFunction kTensorStorage = reader<tensor_storage>("tensor_storage");

} // namespace guardjit::python
