#include "builder.h"

#include "c10/storage.h"
#include "c10/torch_framework.h"
#include "readers/keyed_items.h"

#include <guardjit/ranked_table.h>

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

namespace guardjit::python {
namespace {

/// Equal positions become one object too, so that two guards on one item have one source.
Constant position_constant(nb::handle position) {
  constexpr Py_ssize_t kMaxShared = 1 << 20;
  // Never destroyed, as the interpreter is gone by then.
  static auto& shared = *new std::vector<Ref>;
  int overflow = 0;
  const long index =
      PyLong_CheckExact(position.ptr()) ? PyLong_AsLongAndOverflow(position.ptr(), &overflow) : -1;
  if (index < 0 || index >= kMaxShared)
    return key_constant(position);
  shared.resize(std::max(shared.size(), std::size_t(index) + 1));
  if (!shared[index])
    shared[index] = Ref::share(position.ptr());
  return Object::make(shared[index].get());
}

Source storage_of(const Source& tensor) {
  return tensor.step(Access::Attr, key_constant(nb::str("untyped_storage"), true),
                     std::uint16_t(kStorageMethod));
}

Sources rest_of(const std::vector<Source>& sources) { return {sources.begin() + 1, sources.end()}; }

void bind_sources(nb::module_& module) {
  nb::class_<Source> source(module, "Source");
  source.def("__repr__", &Source::name);
  const auto keyed = [&](const char* name, Access access, Method method) {
    source.def(
        name,
        [=](const Source& self, nb::handle key) -> Source {
          return self.step(access, key_constant(key, access == Access::Attr),
                           std::uint16_t(method));
        },
        nb::arg("key").none());
  };
  const auto indexed = [&](const char* name, Access access, Method method) {
    source.def(
        name,
        [=](const Source& self, nb::handle position) -> Source {
          return self.step(access, position_constant(position), std::uint16_t(method));
        },
        nb::arg("key"));
  };
  const auto fixed = [&](const char* name, const char* attribute, Method method) {
    source.def(name, [=](const Source& self) -> Source {
      return self.step(Access::Attr, key_constant(nb::str(attribute), true), std::uint16_t(method));
    });
  };
  keyed("attr", Access::Attr, Method::Plain);
  keyed("generic_attr", Access::Attr, Method::Generic);
  keyed("item", Access::Item, Method::Plain);
  keyed("dict_item", Access::Item, Method::Dict);
  indexed("stored_item", Access::Item, Method::Stored);
  indexed("key_at", Access::KeyAt, Method::Plain);
  indexed("value_at", Access::ValueAt, Method::Plain);
  indexed("member_at", Access::KeyAt, Method::Member);
  keyed("apply", Access::Apply, Method::Plain);
  fixed("instance_dict", "__dict__", Method::InstanceDict);
  fixed("type_dict", "__dict__", Method::TypeDict);
  fixed("type_mro", "__mro__", Method::TypeMro);
  fixed("grad", "grad", kGradMethod);
  source.def("storage", storage_of);
  bind_steps(source);
  source.def("item_by",
             [](const Source& self, const Source& key) -> Source { return self.item(key); });
  source.def("length", [](const Source& self) -> Source {
    const nb::object len = nb::builtins()["len"];
    return self.step(Access::Apply, key_constant(len), std::uint16_t(Method::Length));
  });
  source.def("type", [](const Source& self) -> Source { return self.type(); })
      .def("referent", [](const Source& self) -> Source { return self.referent(); })
      .def("size", [](const Source& self, std::int64_t dim) { return ShapeExpr(self.size(dim)); })
      .def("stride",
           [](const Source& self, std::int64_t dim) { return ShapeExpr(self.stride(dim)); })
      .def("storage_offset", [](const Source& self) { return ShapeExpr(self.storage_offset()); });
}

void bind_shapes(nb::module_& module) {
  nb::enum_<ShapeOp> ops(module, "Op");
#define OP(name, arity, pattern) ops.value(#name, ShapeOp::name);
  GUARDJIT_SHAPE_OPS(OP)
#undef OP
  nb::class_<ShapeExpr>(module, "Expr")
      .def(nb::init<bool>(), nb::arg().noconvert())
      .def(nb::init<std::int64_t>(), nb::arg().noconvert())
      .def(nb::init<double>(), nb::arg().noconvert())
      .def_static("apply", &ShapeExpr::apply)
      .def_prop_ro("is_bool", [](const ShapeExpr& self) { return self.type() == NumberType::Bool; })
      .def_prop_ro("is_float",
                   [](const ShapeExpr& self) { return self.type() == NumberType::Float; });
}

} // namespace

void bind_builder(nb::module_& module) {
  bind_sources(module);
  bind_shapes(module);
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

  using B = Builder&;
  using S = const Source&;
  const auto any = nb::arg().none();
  const auto on_state = [](B self, const char* name, Constant argument) {
    self.add(Source::state("torch"), HostCheck{name, std::move(argument)});
  };
  nb::class_<Builder>(module, "Builder")
      .def(nb::init<const nb::dict&, const nb::tuple&>())
      .def_prop_ro("frame", [](B) { return Examples::frame(); })
      .def("local", [](B self, const std::string& name) { return self.examples.local(name); })
      .def("bind", [](B self, const std::string& name,
                      nb::handle object) { return self.examples.bind(name, object.ptr()); })
      .def("add_line",
           [](B self, report::Line line) {
             self.notes.lines.push_back(std::move(line));
             return self.notes.lines.size() - 1;
           })
      .def(
          "use_line",
          [](B self, std::uint32_t line) { self.line = line < self.notes.lines.size() ? line : 0; })
      .def_rw("text", &Builder::text)
      .def_rw("has_python_tensors", &Builder::has_python_tensors)
      .def("number", &Builder::number)
      .def("exists", [](B self, S source) { self.add(source, HostCheck{checks::kExists}); })
      .def("type_id_is",
           [](B self, S source, std::uintptr_t id) {
             self.add(source, TypeIs{Builder::identity(
                                  id, as_object(Py_TYPE(self.examples[source].value.get())))});
           })
      .def("type_is",
           [](B self, S source, const nb::type_object& type) {
             self.add(source, TypeIs{Object::make(type.ptr())});
           })
      .def("id_is",
           [](B self, S source, std::uintptr_t id) {
             self.add(source, IdIs{Builder::identity(id, self.examples[source].value.get())});
           })
      .def(
          "is_",
          [](B self, S source, nb::handle object) {
            self.add(source, IdIs{Object::make(object.ptr())});
          },
          nb::arg(), any)
      .def("not_none", [](B self, S source) { self.add(source, IsNone{false}); })
      .def(
          "equals",
          [](B self, S source, nb::handle value) {
            self.add(source, Equals{Object::make(value.ptr())});
          },
          nb::arg(), any)
      .def("length_is",
           [](B self, S source, std::int64_t length) { self.add(source, LengthIs{length}); })
      .def(
          "has_key",
          [](B self, S source, nb::handle key, bool present) {
            self.add(source, HasKey{key_constant(key), present});
          },
          nb::arg(), any, nb::arg())
      .def("lacks_key", [](B self, S source,
                           S key) { self.add(source, HostCheck{checks::kLacksKey, {}, {key}}); })
      .def("keys_are",
           [](B self, S source, const std::vector<nb::handle>& keys) {
             KeysAre are;
             for (const nb::handle key : keys)
               are.keys.push_back(Object::make(key.ptr()));
             self.add(source, std::move(are));
           })
      .def("lacks_attr",
           [](B self, S source, std::string name) {
             self.add(source, HasAttr{std::move(name), false});
           })
      .def("lacks_own",
           [](B self, S source, const nb::tuple& names) {
             self.add(source, HostCheck{checks::kLacksOwn, Object::make(names.ptr())});
           })
      .def("order_is",
           [](B self, S source, const std::vector<std::uint32_t>& positions) {
             const nb::tuple order(nb::cast(positions));
             self.add(source, HostCheck{checks::kOrder, Object::make(order.ptr())});
           })
      .def("overlap_is",
           [](B self, const std::vector<Source>& tensors, std::int64_t written, bool overlaps) {
             std::vector<Source> storages;
             storages.reserve(tensors.size());
             for (const Source& tensor : tensors)
               storages.push_back(storage_of(tensor));
             self.add(storages.at(0), HostCheck{checks::kOverlap, Constant::List{written, overlaps},
                                                rest_of(storages)});
           })
      .def("same",
           [](B self, S a, S b) {
             self.add(a, a == b ? Predicate(HostCheck{checks::kExists}) : DuplicateInputs{b});
           })
      .def("distinct",
           [](B self, const std::vector<Source>& sources) {
             self.add(sources.at(0), NoAliasing{rest_of(sources)});
           })
      .def("callback",
           [](B self, const nb::callable& check, const std::vector<Source>& sources) {
             self.add(sources.at(0),
                      HostCheck{checks::kCallback, Object::make(check.ptr()), rest_of(sources)});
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
      .def("tensor", &Builder::add_tensor)
      .def("shape", &Builder::add_shape)
      .def_static("is_computed", &Builder::is_computed)
      .def("value", [](B self, S source) { return nb::borrow(self.examples[source].value.get()); })
      .def("outputs", &Builder::add_outputs)
      .def("count_symbols",
           [](B self, const std::vector<Source>& numbers) {
             return count_symbols(self.guards(), {numbers.begin(), numbers.end()});
           })
      .def("finish", &Builder::finish);
}

} // namespace guardjit::python
