#pragma once

#include <guardjit/result.h>

#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace guardjit::graph {

class Node;

/// Counts graphs as they are made, and is never reused.
enum class GraphId : std::int64_t { None = -1 };

/// An immutable record of the node that another came from. Ancestry is shared, not copied.
class NodeSource {
public:
  enum class Action : std::uint8_t { Create, Replace };

  struct Fields {
    std::string name = {};
    std::string target = {};
    GraphId graph_id = GraphId::None;
    std::string pass_name = {};
    std::vector<Action> actions = {};
    std::vector<NodeSource> from_node = {};
    /// The node's user stack. It takes no part in text, JSON or equality.
    std::string stack_trace = {};
  };

  /// JSON that would nest deeper, or hold more records, is an error.
  static constexpr std::uint32_t kMaxDepth = 1000;
  static constexpr std::uint64_t kMaxRecords = 1 << 24;

  /// A snapshot of `node`, which may be null.
  explicit NodeSource(const Node* node, std::string pass_name = {},
                      std::vector<Action> actions = {});
  explicit NodeSource(Fields fields);

  const Fields* operator->() const;
  /// "create+replace"
  std::string action_text() const;
  /// A line for this and for each ancestor, indented, down to ten levels and then `...`.
  std::string text() const;

  Result<std::string> json() const;
  /// `null` gives nothing.
  static Result<std::optional<NodeSource>> from_json(std::string_view json);

  /// How many records the JSON would hold, or kMaxRecords + 1 if that is less.
  std::uint64_t record_count() const;
  std::size_t hash() const;
  bool operator==(const NodeSource& other) const;

private:
  struct Record;
  std::shared_ptr<Record> record_;
};

} // namespace guardjit::graph

template <>
struct std::hash<guardjit::graph::NodeSource> {
  std::size_t operator()(const guardjit::graph::NodeSource& source) const { return source.hash(); }
};
