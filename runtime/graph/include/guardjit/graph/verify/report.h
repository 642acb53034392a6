#pragma once

#include <guardjit/graph/graph.h>

#include <set>

namespace guardjit::graph {

/// The names of the built-in rules. They never change; docs/verifier.md says what each demands.
namespace rules {
inline constexpr std::string_view kUnknownDialect = "unknown-dialect";
inline constexpr std::string_view kLint = "lint";
inline constexpr std::string_view kForbiddenOpcode = "forbidden-opcode";
inline constexpr std::string_view kMissingValue = "missing-value";
inline constexpr std::string_view kInvalidValue = "invalid-value";
inline constexpr std::string_view kForbiddenOperator = "forbidden-operator";
inline constexpr std::string_view kNonFunctional = "non-functional";
inline constexpr std::string_view kAttributeType = "attribute-type";
inline constexpr std::string_view kLoweredModule = "lowered-module";
inline constexpr std::string_view kTorchFn = "torch-fn";
inline constexpr std::string_view kCallGraph = "call-graph";
inline constexpr std::string_view kInputCount = "input-count";
inline constexpr std::string_view kInputName = "input-name";
inline constexpr std::string_view kInputKind = "input-kind";
inline constexpr std::string_view kInputArgument = "input-argument";
inline constexpr std::string_view kInputTarget = "input-target";
inline constexpr std::string_view kMissingParameter = "missing-parameter";
inline constexpr std::string_view kParameterType = "parameter-type";
inline constexpr std::string_view kMissingBuffer = "missing-buffer";
inline constexpr std::string_view kBufferPersistence = "buffer-persistence";
inline constexpr std::string_view kMissingConstant = "missing-constant";
inline constexpr std::string_view kOutputCount = "output-count";
inline constexpr std::string_view kOutputOrder = "output-order";
inline constexpr std::string_view kMutationTarget = "mutation-target";
inline constexpr std::string_view kUserOutput = "user-output";
} // namespace rules

struct Violation {
  std::string rule;
  /// The dotted path of a nested graph; empty for the top one.
  std::string graph;
  /// Null if no one node is at fault.
  const Node* node;
  std::string message;

  /// Such as "%add_ in true_graph_0: torch.ops.aten.add_.Tensor mutates ... [non-functional]".
  std::string text() const;
};

/// What verifying found. It points into the graphs.
class Report {
public:
  /// Whether there is no violation.
  explicit operator bool() const { return violations.empty(); }
  /// A line for each violation.
  std::string text() const;
  void add(std::string_view rule, const Node* node, std::string message) {
    violations.push_back({std::string(rule), {}, node, std::move(message)});
  }

  std::vector<Violation> violations;
  /// Other libraries' operators that the registry lacks. They were taken to be functional.
  std::set<std::string, std::less<>> assumed_operators;
};

} // namespace guardjit::graph
