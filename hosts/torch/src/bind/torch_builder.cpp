#include "torch_builder.h"

#include "c10/state.h"
#include "c10/storage.h"
#include "c10/torch_framework.h"
#include "readers/keyed_items.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

namespace guardjit::python {
namespace {

Source step_to(const Source& tensor, const char* name, Method method) {
  return tensor.step(Access::Attr, key_constant(nb::str(name), true), std::uint16_t(method));
}

Source storage_of(const Source& tensor) {
  return step_to(tensor, "untyped_storage", kStorageMethod);
}

} // namespace

void bind_torch_builder(nb::module_& module) {
  module.def("grad_of", [](const Source& tensor) { return step_to(tensor, "grad", kGradMethod); });
  module.def("storage_of", storage_of);
  nb::enum_<TensorFlag>(module, "Slack", nb::is_flag(), nb::is_arithmetic())
      .value("AnyIfGradIsOff", kAnyIfGradIsOff)
      .value("AnyRequiresGrad", kAnyRequiresGrad)
      .value("RowMajor", kRowMajor);
  module.def("find_mode_flag", find_mode_flag);
  module.def("can_look_up", [](nb::handle dict, nb::handle key) {
    const auto ask = [&](const ir::HostFunction& reader) {
      return reader.entry(ir::to_word(dict.ptr()), ir::to_word(key.ptr()), 0);
    };
    return ask(kKeyedItem) || ask(kLacksKeyed);
  });
  module.def("effective_keys", effective_keys);
  module.def("memory_overlaps", [](const std::vector<nb::handle>& tensors, std::size_t written) {
    std::vector<PyObject*> storages;
    for (const nb::handle tensor : tensors)
      if (const ir::Word storage = kTensorStorage.entry(ir::to_word(tensor.ptr()), 0, 0))
        storages.push_back(ir::from_word<PyObject*>(storage));
    return memory_overlaps(storages.data(), storages.size(), written);
  });

  using B = TorchBuilder&;
  const auto any = nb::arg().none();
  const auto on_state = [](B self, const char* name, Constant argument) {
    self.add(Source::state("torch"), HostCheck{name, std::move(argument)});
  };
  nb::class_<TorchBuilder, Builder>(module, "Builder")
      .def(nb::init<const nb::dict&, const nb::tuple&>())
      .def_rw("has_python_tensors", &TorchBuilder::has_python_tensors)
      .def("overlap_is",
           [](B self, const std::vector<Source>& tensors, std::int64_t written, bool overlaps) {
             std::vector<Source> storages;
             storages.reserve(tensors.size());
             for (const Source& tensor : tensors)
               storages.push_back(storage_of(tensor));
             self.add(storages.at(0), HostCheck{checks::kOverlap, Constant::List{written, overlaps},
                                                rest_of(storages)});
           })
      .def("unmuted_callback",
           [](B self, const nb::callable& check) {
             self.add(Examples::frame(),
                      HostCheck{checks::kUnmutedCallback, Object::make(check.ptr())});
           })
      .def(
          "global_state",
          [=](B self, nb::handle check, std::optional<bool> assumed_grad_mode) {
            if (!PyCFunction_Check(check.ptr()) ||
                PyCFunction_GET_FLAGS(check.ptr()) != METH_NOARGS)
              throw Error("GlobalStateGuard.check is not a C method without arguments");
            on_state(self, checks::kGlobalState,
                     Object::make(nb::make_tuple(check, assumed_grad_mode).ptr()));
          },
          nb::arg(), any)
      .def("modes_are",
           [=](B self, const nb::tuple& classes) {
             on_state(self, checks::kModes, Object::make(classes.ptr()));
           })
      .def("inlined_hooks_are",
           [=](B self, std::uintptr_t pack, std::uintptr_t unpack) {
             on_state(self, checks::kHooks, Constant::List{pack, unpack});
           })
      .def("no_functorch", [=](B self) { on_state(self, checks::kNoFunctorch, {}); })
      .def("tensor", &TorchBuilder::add_tensor)
      .def_static("is_computed", &TorchBuilder::is_computed)
      .def("outputs", &TorchBuilder::add_outputs)
      .def("finish", [](B self, const std::vector<const EntryHandle*>& older) {
        self.notes.settings = implicit_settings();
        return DynamoEntry(self.finish(older));
      });
}

} // namespace guardjit::python
