// Readers of the types in torch._export.serde.schema. Each throws a located Error.

#pragma once

#include "json.h"

#include <guardjit/graph/verify/program.h>

namespace guardjit::tools {

/// An ExportedProgram, less its state and constants.
graph::Program read_program(Json json);
/// Says so, if the ExportedProgram has a later minor version and may hold fields that go unread.
std::optional<std::string> newer_schema(Json json);

/// Gives `module` a Graph, with the nodes and names that torch.export.load gives it.
void read_graph(Json json, std::span<const graph::InputSpec> inputs, graph::Module& module);

/// What the names and the graphs in an Argument stand for.
class References {
public:
  virtual graph::Argument node(std::string_view name) = 0;
  virtual graph::Argument subgraph(Json json) = 0;

protected:
  ~References() = default;
};

graph::Argument read_argument(Json json, References& references);
/// The name in an Argument that is one named value.
std::optional<std::string_view> read_value_name(Json json);

graph::TensorMeta read_tensor_meta(Json json);
/// A SymInt, SymFloat or SymBool.
graph::Argument read_symbolic(Json json, NumberType type);

/// These two end up in generated source, so they must be what they claim to be.
std::string_view read_name(Json json);
/// As torch.fx prints it.
std::string_view read_target(Json json);

} // namespace guardjit::tools
