#include "builder.h"

#include "core.h"

#include <guardjit/ranked_table.h>

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace guardjit::python {

void bind_builder(nb::module_& module) {
  using B = Builder&;
  using S = const Source&;
  const auto any = nb::arg().none();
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
      .def("number", &Builder::number)
      .def("reads_in_place",
           [](B self, S fact) {
             PyObject* array = self.examples[fact.base()].value.get();
             const ArrayLayout* layout = layout_of(array);
             return layout && layout->knows(array, fact_of(fact).value());
           })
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
      .def("has_attr", [](B self, S source, std::string name,
                          bool present) { self.add(source, HasAttr{std::move(name), present}); })
      .def("lacks_own",
           [](B self, S source, const nb::tuple& names) {
             self.add(source, HostCheck{checks::kLacksOwn, Object::make(names.ptr())});
           })
      .def("order_is",
           [](B self, S source, const std::vector<std::uint32_t>& positions) {
             const nb::tuple order(nb::cast(positions));
             self.add(source, HostCheck{checks::kOrder, Object::make(order.ptr())});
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
      .def("shape", &Builder::add_shape)
      .def("value", [](B self, S source) { return nb::borrow(self.examples[source].value.get()); })
      .def("count_symbols",
           [](B self, const std::vector<Source>& numbers) {
             return count_symbols(self.guards(), {numbers.begin(), numbers.end()});
           })
      .def("finish", [](B self, const std::vector<const EntryHandle*>& older) {
        return EntryHandle{self.finish(older)};
      });
}

} // namespace guardjit::python
