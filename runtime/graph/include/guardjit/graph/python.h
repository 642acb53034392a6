#pragma once

#include <guardjit/graph/graph.h>

namespace guardjit::graph {

struct PythonOptions {
  /// Annotates values, as in `"f32[2, 3]"`, and says where in the user's program they came from.
  bool verbose = false;
  /// With `verbose`, more about each tensor.
  bool strides = false;
  bool device = false;
  /// With `verbose`, the keys of Meta::extra to show.
  std::vector<std::string> meta_keys = {};
  /// For a terminal. Python cannot run the result.
  bool colour = false;
  /// Gives each parameter and each result a line, with its description.
  bool descriptions = false;
  /// Marks the graph and each call for PyTorch's profiler.
  bool profiler_markers = false;
};

struct PythonCode {
  /// A name that the source reads, other than a builtin.
  struct Global {
    std::string name;
    /// Where to import it from: `math.sqrt`, `torch`. Empty if it stands for `object`.
    std::string path = {};
    Constant::Object object = {};
  };

  /// `def forward(self, ...)`, where `self` has the attributes that the graph refers to.
  std::string source;
  std::vector<Global> globals;
  /// For each line of the source, from 0, the position in the graph of its node.
  std::vector<std::optional<std::uint32_t>> line_nodes;

  /// Statements that bind each global that has a path.
  std::string imports() const;
};

/// Follows the graph's convention and body transformer, and releases each value after its last use.
/// Fails if Python could not name a target or an argument; a verbose listing shows it anyway.
Result<PythonCode> to_python(const Graph& graph, const PythonOptions& options = {});

} // namespace guardjit::graph
