#include "builder.h"
#include "core.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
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

void bind_steps(nb::class_<Source>& source) {
  const auto some = [](const Source& each) { return each ? std::optional(each) : std::nullopt; };
  source.def_prop_ro("base", [=](const Source& self) { return some(self.base()); })
      .def_prop_ro("key_source", [=](const Source& self) { return some(self.key_source()); })
      .def_prop_ro("is_variable",
                   [](const Source& self) { return self.kind() == SourceKind::Local; })
      .def_prop_ro("root_name",
                   [](const Source& self) { return *self.get_base().key().get_if<std::string>(); })
      .def_prop_ro("last_step",
                   [](const Source& self) {
                     return nb::make_tuple(std::uint8_t(self.access()), self.method(),
                                           nb::handle(key_of(self)));
                   })
      .def(
          "step",
          [](const Source& self, std::uint8_t access, std::uint16_t method, nb::handle key) {
            const Constant constant = key_constant(key, Access(access) == Access::Attr);
            return Source(self.step(Access(access), constant, method));
          },
          nb::arg(), nb::arg(), nb::arg().none());
}

void bind_source(nb::module_& module) {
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
  keyed("fact", Access::Attr, Method::Fact);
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
      .def(nb::init<const Source&>())
      .def_static("apply", &ShapeExpr::apply)
      .def_prop_ro("source",
                   [](const ShapeExpr& self) {
                     return self.op() == ShapeOp::Read ? self.source()
                                                       : throw Error("it is no read");
                   })
      .def_prop_ro("is_bool", [](const ShapeExpr& self) { return self.type() == NumberType::Bool; })
      .def_prop_ro("is_float",
                   [](const ShapeExpr& self) { return self.type() == NumberType::Float; });
}

} // namespace

void bind_sources(nb::module_& module) {
  bind_source(module);
  bind_shapes(module);
}

} // namespace guardjit::python
