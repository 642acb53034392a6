// Runs the edit scripts of tests/torch/graph_scripts.py, which says what each step means. Reads a
// JSON list of scripts, and writes the result of every step.

#include <guardjit/graph/dead_code.h>
#include <guardjit/graph/lint.h>
#include <guardjit/graph/module.h>
#include <guardjit/graph/provenance.h>
#include <guardjit/graph/python.h>
#include <guardjit/graph/text.h>

#include <nlohmann/json.hpp>

#include <iostream>

namespace guardjit::graph {
namespace {

using Json = nlohmann::ordered_json;
using Strings = std::vector<std::string>;

template <class Range>
Json names(const Range& nodes) {
  Json list = Json::array();
  for (const Node* node : nodes)
    list.push_back(node->name());
  return list;
}

class Script {
public:
  Script() {
    module_.set("w", {.kind = Attribute::Kind::Parameter});
    module_.add_submodule("layers.0");
    module_.add_submodule("loud").impure = true;
    graph_.on_warning = [this](const std::string&) { warned_ = true; };
  }

  Json run(const Json& step) {
    try {
      warned_ = false;
      const Json result = apply(step["do"].get<std::string>(), step);
      return warned_ ? "warning" : result;
    } catch (const Error&) {
      return "error";
    }
  }

private:
  Node* node(const Json& index) {
    return index.is_null() ? nullptr : index == "foreign" ? foreign_ : nodes_.at(index);
  }

  Arguments arguments(const Json& list) {
    Arguments items;
    for (const Json& item : list)
      items.push_back(argument(item));
    return items;
  }

  Keywords keywords(const Json& object) {
    Keywords items;
    for (const auto& [name, value] : object.items())
      items.push_back({name, argument(value)});
    return items;
  }

  Argument argument(const Json& json) {
    if (json.is_null())
      return {};
    if (json.is_boolean())
      return json.get<bool>();
    if (json.is_number())
      return json.is_number_float() ? Argument(json.get<double>()) : json.get<std::int64_t>();
    if (json.is_string())
      return json.get<std::string>();
    if (json.is_array())
      return Argument::list(arguments(json));
    const std::string& kind = json.begin().key();
    const Json& value = json.front();
    if (kind == "node")
      return node(value);
    if (kind == "float")
      return std::stod(value.get<std::string>());
    if (kind == "dtype")
      return *parse_scalar_type(value.get<std::string>());
    if (kind == "device")
      return Argument::device(value);
    if (kind == "tensor")
      return TensorMeta{ScalarType::BFloat16, arguments(value[0]), arguments(value[1])};
    if (kind == "dict")
      return Argument::dict(arguments(value[0]), arguments(value[1]));
    const Arguments items = arguments(value);
    return kind == "slice" ? Argument::slice(items[0], items[1], items[2]) : Argument::tuple(items);
  }

  Node* create(const Json& step) {
    const Opcode opcode = *parse_opcode(step["op"].get<std::string>());
    const std::string target = step["target"], name = step.value("name", "");
    if (step.value("checked", false))
      return opcode == Opcode::GetAttr ? graph_.get_attr(target) : graph_.call_module(target);
    return graph_.create(opcode, target, arguments(step.value("args", Json::array())),
                         keywords(step.value("kwargs", Json::object())),
                         {name, step.value("type", "")});
  }

  Json added(Node* made) { return nodes_.emplace_back(made)->name(); }

  Json python(const Json& step) {
    const PythonOptions options{
        .verbose = step.value("verbose", false),
        .strides = step.value("include_stride", false),
        .device = step.value("include_device", false),
        .meta_keys = step.value("additional_meta", Strings()),
        .colour = step.value("colored", false),
        .descriptions = step.value("expanded_def", false),
        .profiler_markers = step.value("record_func", false),
    };
    const PythonCode code = to_python(graph_, options).value();
    return step.value("imports", false) ? code.imports() + code.source : code.source;
  }

  static Convention convention(const Json& step) {
    if (step["kind"] == "boxed")
      return BoxedConvention();
    const Strings parameters = step["parameters"];
    if (step["kind"] == "export")
      return ExportConvention{parameters, step["leaves"], true};
    if (step.contains("keywords"))
      return PytreeConvention{parameters, step["keywords"].get<Strings>()};
    return PytreeConvention{parameters};
  }

  Json query(const std::string& verb, const Json& step, Node* subject) {
    if (verb == "names")
      return names(graph_.nodes());
    if (verb == "users")
      return Json::array({names(subject->users()), names(subject->inputs())});
    if (verb == "find")
      return names(graph_.find_nodes(*parse_opcode(step["op"].get<std::string>()),
                                     step.contains("target")
                                         ? std::optional(step["target"].get<std::string>())
                                         : std::nullopt));
    if (verb == "output")
      return graph_.output_node()->name();
    if (verb == "lint")
      return lint(graph_).empty() ? "ok" : "error";
    if (verb == "text")
      return to_text(graph_);
    if (verb == "table")
      return to_table(graph_);
    if (verb == "clone")
      return to_text(*graph_.clone());
    if (verb == "python")
      return python(step);

    // Each side numbers its graphs in its own way.
    const auto anonymous = [this](std::string text, const std::string& key) {
      const std::string id = key + std::to_string(std::int64_t(graph_.id()));
      for (std::size_t at = 0; (at = text.find(id, at + 1)) != text.npos;)
        text.replace(at, id.size(), key + "0");
      return text;
    };
    if (verb == "provenance")
      return anonymous(provenance_json(graph_).value(), "\"graph_id\": ");
    if (verb == "source_text")
      return anonymous(NodeSource(subject, "last", {NodeSource::Action::Replace}).text(),
                       "graph_id=");
    throw std::invalid_argument(verb);
  }

  Json apply(const std::string& verb, const Json& step) {
    Node* subject = node(step.value("node", Json()));
    Node* other = node(step.value("other", Json()));
    if (verb == "create" || verb == "copy") {
      const Scope place = step.contains("before")  ? graph_.inserting_before(node(step["before"]))
                          : step.contains("after") ? graph_.inserting_after(node(step["after"]))
                                                   : Scope({});
      if (verb == "copy")
        return added(graph_.copy_node(*subject));
      const Scope preserving = preserve_node_meta(subject != nullptr);
      const Scope origin = subject ? set_current_meta(*subject, step["pass"]) : Scope({});
      return added(create(step));
    }
    if (verb == "replace")
      return names(subject->replace_all_uses_with(other));
    if (verb == "dce")
      return eliminate_dead_code(graph_, {.keep_random = !step.value("tracing", false)}).value();
    if (verb == "dce_all")
      return eliminate_dead_code(graph_, {.keep = [](const Node&) { return false; }}).value();

    if (verb == "erase")
      graph_.erase(subject);
    else if (verb == "insert_after")
      graph_.inserting_after(subject).keep();
    else if (verb == "move")
      graph_.move_before(subject, other);
    else if (verb == "set_arg")
      subject->set_arg(step["index"], argument(step["value"]));
    else if (verb == "set_kwarg")
      subject->set_kwarg(step["key"].get<std::string>(), argument(step["value"]));
    else if (verb == "set_target")
      subject->set_target(step["target"].get<std::string>());
    else if (verb == "rename")
      subject->rename(step["name"].get<std::string>());
    else if (verb == "convention")
      graph_.convention = convention(step);
    else if (verb == "meta")
      set_meta(subject->edit_meta(), step);
    else
      return query(verb, step, subject);
    return nullptr;
  }

  void set_meta(Meta& meta, const Json& step) {
    if (step.contains("val"))
      meta.value = argument(step["val"]);
    if (step.contains("custom"))
      meta.custom = keywords(step["custom"]);
    if (step.contains("seq_nr"))
      set_keyword(meta.extra, "seq_nr", argument(step["seq_nr"]));
    meta.stack_trace = step.value("stack_trace", meta.stack_trace);
    meta.descriptions = step.value("desc", meta.descriptions);
  }

  Module module_;
  Graph& graph_ = module_.add_graph();
  Graph elsewhere_;
  Node* foreign_ = elsewhere_.placeholder("foreign");
  std::vector<Node*> nodes_;
  bool warned_ = false;
};

} // namespace
} // namespace guardjit::graph

int main() {
  using guardjit::graph::Json;
  Json results = Json::array();
  for (const Json& steps : Json::parse(std::cin)) {
    guardjit::graph::Script script;
    Json& list = results.emplace_back(Json::array());
    for (const Json& step : steps)
      list.push_back(script.run(step));
  }
  std::cout << results;
}
