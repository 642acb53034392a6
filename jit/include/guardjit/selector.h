#pragma once

#include <guardjit/checker.h>
#include <guardjit/ir/switch_points.h>
#include <guardjit/word_map.h>

#include <optional>

namespace guardjit {

/// Narrows a function's entries to those that could pass, by switching on the words that tell them
/// apart. It is immutable: build another when the entries change, or a reference moves.
class Selector {
public:
  struct Entry {
    const ir::Program* program;
    /// From ir::find_switch_points().
    std::span<const ir::SwitchPoint> points;
  };

  /// Probes read the roots before `scratch_root`, and use that one for themselves.
  Selector(std::span<const Entry> entries, std::size_t scratch_root);

  /// Positions among the entries, in order. Every entry that would pass is there.
  /// Takes no lock and allocates nothing.
  std::span<const std::uint32_t> candidates(ir::Word* roots) const noexcept {
    const Node* node = &top_;
    while (node->probe) {
      ir::Word word = 0;
      roots[scratch_root_] = ir::to_word(&word);
      if (!node->probe->check(roots))
        break;
      const Node* match = node->cases.find(word);
      node = match ? match : node->otherwise;
    }
    return node->entries;
  }

  bool is_native() const;

private:
  struct Node {
    std::vector<std::uint32_t> entries;
    std::optional<Checker> probe = {};
    WordMap<const Node> cases{};
    const Node* otherwise = nullptr;
  };

  void split(Node& node, std::span<const Entry> entries, std::size_t& budget);

  std::size_t scratch_root_;
  Node top_;
  std::vector<std::unique_ptr<Node>> nodes_;
};

} // namespace guardjit
