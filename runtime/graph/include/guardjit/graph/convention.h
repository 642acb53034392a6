#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace guardjit::graph {

/// One parameter for each placeholder.
struct PlainConvention {};

/// One list, emptied once it is unpacked, so that the graph can free its inputs.
struct BoxedConvention {};

/// Nested inputs are flattened by `self._in_spec`, and outputs rebuilt by `self._out_spec`.
struct PytreeConvention {
  std::vector<std::string> parameters = {};
  /// Present if the spec describes `(args, kwargs)`: the keys of as many of the last parameters.
  std::optional<std::vector<std::string>> keywords = {};
  bool rebuilds_output = true;
};

/// Inputs' leaves go through `self._in_shuffle_graph`, and outputs through
/// `self._out_shuffle_graph` before `self._out_spec` rebuilds them.
struct ExportConvention {
  std::vector<std::string> parameters = {};
  std::vector<std::string> leaves = {};
  /// Whether the module itself is the first leaf.
  bool passes_self = false;
};

using Convention =
    std::variant<PlainConvention, BoxedConvention, PytreeConvention, ExportConvention>;

/// A line of a generated function's body, without indentation or newline.
struct SourceLine {
  std::string text;
  /// The position in the graph of the node that it belongs to.
  std::optional<std::uint32_t> node = {};
};

using BodyTransformer = std::function<void(std::vector<SourceLine>& body)>;

} // namespace guardjit::graph
