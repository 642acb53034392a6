#include "core.h"

#include "explain/differences.h"
#include "explain/function_log.h"

#include <guardjit/detail/scan.h>
#include <guardjit/report/render.h>
#include <guardjit/report/settings.h>

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

namespace guardjit::python {
namespace {

using namespace nb::literals;
using namespace report;
using std::string;

/// A name or a value may have been cut in the middle of a character.
nb::object decoded(const string& text) {
  return nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

template <class T>
void bind_forms(nb::class_<T>& cls) {
  const auto text = [](const T& self) { return decoded(to_text(self)); };
  cls.def("__str__", text)
      .def("__repr__", text)
      .def(
          "to_text",
          [](const T& self, bool full) { return decoded(to_text(self, {.full = full})); },
          "full"_a = false, "Text that fits a screen, or with `full` all of it.")
      .def(
          "to_json", [](const T& self) { return decoded(to_json(self)); }, "JSON, as text.")
      .def(
          "to_dict",
          [](const T& self) {
            return nb::module_::import_("json").attr("loads")(decoded(to_json(self)));
          },
          "The JSON, parsed.")
      .def(
          "to_html", [](const T& self) { return decoded(to_html(self, Html::Page)); },
          "A page that needs no other file.")
      .def("_repr_html_", [](const T& self) { return decoded(to_html(self, Html::Fragment)); });
}

void bind_results(nb::module_& module) {
  nb::class_<Explanation> explanation(
      module, "Explanation", "Whether a call would hit, and why not. explain() gives one.");
  bind_forms(explanation);
  explanation.def_ro("hit", &Explanation::hit, "Whether an entry fits the call.")
      .def_ro("unchecked", &Explanation::unchecked,
              "The later frames and the hooks of the call, which were not judged.")
      .def_prop_ro(
          "causes",
          [](const Explanation& self) {
            nb::list causes;
            for (const Cause& cause : self.causes)
              causes.append(decoded(cause.text()));
            return causes;
          },
          "A line for each way in which the call differs from the nearest entry.");

  nb::class_<Report> whole(
      module, "Report",
      "The compiles, recompiles and graph breaks of a program. report() gives one.");
  bind_forms(whole);
  whole
      .def("__init__",
           [](Report* self, const std::vector<const FunctionLog*>& logs, std::uint64_t forgotten) {
             new (self) Report;
             for (const FunctionLog* log : logs)
               self->functions.push_back(log->snapshot());
             self->graph_breaks = FunctionLog::graph_breaks(logs);
             if (forgotten)
               self->skipped.push_back({"earlier function", forgotten});
           })
      .def_prop_ro(
          "recompiles", [](const Report& self) { return self.totals().recompiles; },
          "How many there were, over all functions.");
}

void bind_comparisons(nb::module_& module) {
  nb::class_<Comparison>(module, "Comparison")
      .def_static("with_entry",
                  [](string id, const EntryHandle& handle, const nb::dict& locals) {
                    const std::shared_ptr<Entry> entry = handle.open();
                    return Comparison{std::move(id), differences(*entry, locals.ptr())};
                  })
      .def_static("logged",
                  [](string id, const std::vector<string>& reasons) {
                    Comparison comparison{std::move(id), {}, !reasons.empty()};
                    for (const string& reason : reasons)
                      comparison.differences.push_back({.source = reason});
                    return comparison;
                  })
      .def_static("died",
                  [](string id, const string& source, bool is_function, bool is_recreated) {
                    Difference difference =
                        freed(source, is_function ? Kind::Function : Kind::Identity);
                    difference.is_recreated = is_recreated;
                    return Comparison{std::move(id), {std::move(difference)}};
                  })
      .def_static("redefined",
                  [](string id, const string& source, const string& saved, const string& found) {
                    return Comparison{std::move(id), {changed(source, Kind::Value, saved, found)}};
                  })
      .def_static("skipped",
                  [](string id, string why) {
                    return Comparison{std::move(id), {{.actual = std::move(why)}}};
                  })
      .def("add_backend",
           [](Comparison& self, const string& expected, const string& actual) {
             self.differences.push_back(backend_changed(expected, actual));
           })
      .def("add_setting",
           [](Comparison& self, const string& name, const string& expected, const string& actual) {
             self.differences.push_back(changed(name, Kind::Setting, expected, actual));
           })
      .def("mark_captured",
           [](Comparison& self, const std::vector<string>& names) {
             for (Difference& each : self.differences) {
               const string source = user_spelling(each.source);
               std::string_view variable = source;
               eat_end(variable, ".__code__");
               each.is_captured = std::ranges::count(names, variable) > 0;
             }
           })
      .def_ro("entry", &Comparison::entry)
      .def_prop_ro("fits", [](const Comparison& self) { return self.differences.empty(); });
}

} // namespace

void bind_report(nb::module_& module) {
  nb::class_<Line>(module, "Line")
      .def("__init__",
           [](Line* self, string file, std::uint32_t number, std::string_view function) {
             new (self) Line{std::move(file), number, string(resumed_function(function))};
           })
      .def_ro("file", &Line::file)
      .def_ro("number", &Line::number)
      .def_ro("function", &Line::function)
      .def_rw("code", &Line::code);
  module.def("user_line", [](const std::vector<Line>& stack) { return user_line(stack); });
  module.def("after_break", &after_break);
  module.def("error_summary", &error_summary);
  bind_comparisons(module);
  bind_results(module);

  nb::enum_<Compile::Outcome>(module, "Outcome")
      .value("Compiled", Compile::Outcome::Compiled)
      .value("LimitHit", Compile::Outcome::LimitHit)
      .value("Failed", Compile::Outcome::Failed);
  nb::class_<FunctionLog>(module, "FunctionLog")
      .def("__init__",
           [](FunctionLog* self, Line definition) {
             new (self) FunctionLog(std::move(definition), plain_explainer());
           })
      .def("count_eager_call", &FunctionLog::count_eager_call)
      .def("rename", &FunctionLog::rename)
      .def_rw("skip_reason", &FunctionLog::skip_reason)
      .def("count_loaded", &FunctionLog::count_loaded)
      .def("note_unsaved", &FunctionLog::note_unsaved)
      .def("note_exact", &FunctionLog::note_exact)
      .def("note_break",
           [](FunctionLog& self, const string& id, const std::vector<Line>& stack,
              std::string_view message,
              std::size_t depth) { self.note_break(id, graph_break(stack, message), depth); })
      .def("add_entry", [](FunctionLog& self, const EntryHandle& handle,
                           string id) { self.add_entry(handle.open(), std::move(id)); })
      .def("explain",
           [](const FunctionLog& self, std::vector<Comparison> entries, Line call_site,
              std::vector<string> unchecked) {
             Explanation explanation = self.explain(std::move(entries));
             explanation.call_site = std::move(call_site);
             explanation.unchecked = std::move(unchecked);
             return explanation;
           })
      .def(
          "add_compile",
          [](FunctionLog& self, string id, Compile::Outcome outcome, double start, double seconds,
             string failure, std::vector<Comparison> entries, Line call_site,
             const std::optional<string>& same_graph_as) {
            self.add_compile({.id = std::move(id),
                              .outcome = outcome,
                              .start = start,
                              .seconds = seconds,
                              .failure = std::move(failure),
                              .explanation = {.call_site = std::move(call_site)},
                              .same_graph_as = same_graph_as.value_or("")},
                             std::move(entries));
          },
          "id"_a, "outcome"_a, "start"_a, "seconds"_a, "failure"_a, "entries"_a, "call_site"_a,
          "same_graph_as"_a.none());
}

} // namespace guardjit::python
