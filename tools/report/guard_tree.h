#pragma once

#include "facts.h"

#include <guardjit/report/report.h>
#include <guardjit/report/settings.h>

namespace guardjit::tools {

/// A guard tree as PyTorch prints it. Most nodes never differ from one compile to the next, so only
/// the outline is read at once, and a node's guards when they are asked for.
class GuardTree {
public:
  struct Node {
    /// Empty for the root.
    std::string_view source;
    /// Its own line, then those of its guards.
    std::string_view text;
    std::uint32_t depth = 0;
    /// The root is its own.
    std::uint32_t parent = 0;

    /// Of the value that it had. Empty if not printed.
    std::string_view type() const;
    /// The same, after the name of its module.
    std::string_view full_type() const;
    bool is_dict() const;
    /// The first so many.
    std::vector<GuardText> guards(std::size_t most = -1) const;
  };

  /// Lines that are no part of a tree are ignored.
  explicit GuardTree(std::string text);
  GuardTree(const GuardTree&) = delete;
  GuardTree& operator=(const GuardTree&) = delete;

  /// In preorder, from the root.
  std::span<const Node> nodes() const { return nodes_; }
  const Node* find(std::string_view source) const;
  /// Also takes a source as logged reasons spell it, with a bare name for a local.
  const Node* find_logged(std::string_view source) const;
  /// The number that a shape guard fixes a source to. Empty if there is none.
  std::string_view fixed_value(std::string_view source) const;
  /// Whether some tensor in it requires a gradient.
  bool needs_gradients() const { return needs_gradients_; }
  /// The shape guards, which follow the tree.
  std::span<const GuardText> conditions() const { return conditions_; }
  const report::Settings& settings() const { return settings_; }
  /// Pairs of sources that are one object.
  std::span<const std::pair<std::string_view, std::string_view>> aliases() const {
    return aliases_;
  }
  /// Whether the two are guarded to be different tensors.
  bool are_distinct(std::string_view a, std::string_view b) const;

  /// The line behind a guard of `node`. For one in PyTorch, the nearest outside it up the tree.
  report::Line line(const Node& node, const GuardText& guard) const;
  /// With its guards in few words.
  std::vector<report::GuardNode> outline() const;
  std::size_t bytes() const { return text_.size() + nodes_.size() * 2 * sizeof(Node); }

private:
  void add_guard(std::string_view line, std::size_t depth);

  std::string text_;
  std::vector<Node> nodes_;
  /// Hashes of the sources, with their nodes. Sorted.
  std::vector<std::pair<std::size_t, std::uint32_t>> index_;
  std::vector<GuardText> conditions_;
  report::Settings settings_;
  std::vector<std::pair<std::string_view, std::string_view>> aliases_;
  /// Sorted.
  std::vector<std::string_view> distinct_;
  std::map<std::string_view, std::string_view> fixed_values_;
  bool needs_gradients_ = false;
  bool has_tensors_ = false;
  bool has_autograd_ = false;
};

} // namespace guardjit::tools
