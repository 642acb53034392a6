#include <guardjit/graph/provenance.h>

#include "names.h"
#include "writer.h"

#include <nlohmann/json.hpp>

namespace guardjit::graph {
namespace {

using Json = nlohmann::json;

Error too_deep() {
  return Error("provenance may nest " + std::to_string(NodeSource::kMaxDepth) +
               " deep in JSON, and no deeper");
}

/// Writes what Python's `json.dumps` would, without first building a tree of it all.
class JsonWriter {
public:
  void string(std::string_view text) { out << Json(text).dump(-1, ' ', true); }

  void sources(const std::vector<NodeSource>& list, std::uint32_t depth) {
    out << '[';
    out.join(list, [&](const NodeSource& each) { source(each, depth); }) << ']';
  }

  void source(const NodeSource& source, std::uint32_t depth) {
    if (depth == NodeSource::kMaxDepth)
      throw too_deep();
    records_ += depth == 0 ? source.record_count() : 0;
    if (records_ > NodeSource::kMaxRecords)
      throw Error("provenance may have " + std::to_string(NodeSource::kMaxRecords) +
                  " records in JSON, and no more");
    out << R"({"name": )";
    string(source->name);
    out << R"(, "target": )";
    string(source->target);
    out << R"(, "graph_id": )" << std::int64_t(source->graph_id) << R"(, "pass_name": )";
    string(source->pass_name);
    out << R"(, "action": ")" << source.action_text() << R"(", "from_node": )";
    sources(source->from_node, depth + 1);
    out << '}';
  }

  Writer out;

private:
  std::uint64_t records_ = 0;
};

std::optional<NodeSource> read_source(const Json& json, std::uint32_t depth) {
  if (json.is_null())
    return std::nullopt;
  if (!json.is_object())
    throw Error(std::string("a node source is an object, but this is of type ") + json.type_name());
  if (depth == NodeSource::kMaxDepth)
    throw too_deep();

  NodeSource::Fields fields{.pass_name = json.value("pass_name", "")};
  if (json.contains("name") && json.contains("target") && json.contains("graph_id")) {
    if (!json["graph_id"].is_number_integer())
      throw Error("graph_id is not an integer");
    fields.name = json["name"].get<std::string>();
    fields.target = json["target"].get<std::string>();
    fields.graph_id = GraphId(json["graph_id"].get<std::int64_t>());
  }
  std::string actions = json.value("action", "");
  for (char& c : actions)
    c = char(std::tolower(static_cast<unsigned char>(c)));
  for_each_piece(actions, '+', [&](std::string_view action) {
    if (action == "create")
      fields.actions.push_back(NodeSource::Action::Create);
    else if (action == "replace")
      fields.actions.push_back(NodeSource::Action::Replace);
  });
  if (const auto ancestors = json.find("from_node");
      ancestors != json.end() && !ancestors->is_null())
    for (const Json& each : ancestors->get_ref<const Json::array_t&>())
      if (auto ancestor = read_source(each, depth + 1))
        fields.from_node.push_back(std::move(*ancestor));
  return NodeSource(std::move(fields));
}

template <class Body>
Result<std::invoke_result_t<Body>> catching(Body body) {
  try {
    return body();
  } catch (const Error& error) {
    return error;
  } catch (const Json::exception& error) {
    return Error(error.what());
  }
}

} // namespace

Result<std::string> NodeSource::json() const {
  return catching([&] {
    JsonWriter writer;
    writer.source(*this, 0);
    return writer.out.take();
  });
}

Result<std::optional<NodeSource>> NodeSource::from_json(std::string_view json) {
  return catching([&] { return read_source(Json::parse(json), 0); });
}

Result<std::string> provenance_json(const Graph& graph) {
  return catching([&] {
    JsonWriter writer;
    writer.out << '{';
    for (const Node* node : graph.nodes()) {
      if (node->opcode() != Opcode::CallFunction)
        continue;
      if (writer.out.size() > 1)
        writer.out << ", ";
      writer.string(node->name());
      writer.out << ": ";
      writer.sources(node->meta().from_node, 0);
    }
    return (writer.out << '}').take();
  });
}

} // namespace guardjit::graph
