#include "storage.h"

#include "tensor.h"

#include <torch/csrc/Storage.h>
#include <torch/csrc/autograd/python_variable.h>

#include <algorithm>
#include <vector>

namespace guardjit::python {
namespace {

/// The pointer that `field` wraps.
template <class T, class Field>
T* follow(Watcher* watcher, const void* owner, const Field& field) {
  static_assert(sizeof field == sizeof(void*));
  return static_cast<T*>(mutable_field(watcher, owner, reinterpret_cast<void* const&>(field)));
}

PyObject* tensor_storage(Watcher* watcher, PyObject* base, Query*) {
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

const c10::StorageImpl& impl_of(PyObject* storage) {
  return *THPStorage_Unpack(storage).unsafeGetStorageImpl();
}

struct Extent {
  ir::Word begin, end;
  bool is_written;
};

} // namespace

bool memory_overlaps(PyObject** storages, std::size_t count, std::size_t written) {
  // A storage that can be resized has allocated its memory itself.
  if (std::all_of(storages, storages + count, [](auto* s) { return impl_of(s).resizable_; }))
    return false;

  static std::vector<Extent> extents;
  extents.clear();
  for (std::size_t i = 0; i < count; ++i) {
    const c10::StorageImpl& impl = impl_of(storages[i]);
    const ir::Word begin = ir::to_word(impl.data_ptr_.get());
    const std::int64_t size = impl.size_bytes_.maybe_as_int().value_or(0);
    if (begin && size)
      extents.push_back({begin, begin + size, i < written});
  }
  std::ranges::sort(extents, {}, &Extent::begin);
  ir::Word end_of_any = 0, end_of_written = 0;
  for (const auto [begin, end, is_written] : extents) {
    if (begin < (is_written ? end_of_any : end_of_written))
      return true;
    end_of_any = std::max(end_of_any, end);
    if (is_written)
      end_of_written = std::max(end_of_written, end);
  }
  return false;
}

constexpr ir::HostFunction kTensorStorage = reader<tensor_storage>("tensor_storage");
constexpr ir::HostFunction kMemoryOverlaps =
    ir::host_function<memory_overlaps>("memory_overlaps", ir::Effect::Reads);

} // namespace guardjit::python
