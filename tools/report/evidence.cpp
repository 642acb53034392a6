#include "evidence.h"

#include "scan.h"

#include <fmt/format.h>

#include <algorithm>

namespace guardjit::tools {
namespace {

using report::Difference;
using report::Kind;
using std::string;
using std::string_view;
using Node = GuardTree::Node;

/// Of the last object on the node's path whose attribute is read.
string_view owner_type(const GuardTree& tree, const Node& node) {
  string_view source = node.source;
  take_after_last(source, ".");
  const Node* owner = source == node.source ? nullptr : tree.find(source);
  return owner ? owner->full_type() : "";
}

/// Whether strides differ in a dimension that has more than one element.
std::optional<bool> do_strides_matter(const Difference& strides, const Node& node) {
  std::optional<TensorFacts> tensor;
  for (const GuardText& guard : node.guards())
    tensor = tensor ? tensor : TensorFacts::parse(guard.code);
  if (!tensor)
    return {};
  const auto& sizes = tensor->sizes;
  if (strides.dimension)
    return std::size_t(*strides.dimension) >= sizes.size() || sizes[*strides.dimension] != "1";
  const auto was = items(between(strides.expected, "[", "]")),
             now = items(between(strides.actual, "[", "]"));
  if (was.size() != sizes.size() || now.size() != sizes.size())
    return {};
  for (std::size_t i = 0; i < sizes.size(); ++i)
    if (was[i] != now[i] && sizes[i] != "1")
      return true;
  return false;
}

/// The first of `keys` that the guards below a dict read. Empty if there is none.
string_view key_read(const GuardTree& tree, const Node& dict, const std::set<string>& keys) {
  const Node* const end = tree.nodes().data() + tree.nodes().size();
  for (const Node* node = &dict + 1; node != end && node->depth > dict.depth; ++node) {
    if (node->depth > dict.depth + 1)
      continue;
    string_view key = node->source;
    if (eat(key, dict.source) && eat(key, "[") && eat_end(key, "]") && keys.contains(string(key)))
      return key;
    if (node->source.starts_with("list("))
      for (const GuardText& guard : node->guards())
        if (const auto fact = Fact::parse(guard.code); fact && keys.contains(string(fact->value)))
          return fact->value;
  }
  return "";
}

} // namespace

void add_evidence(std::span<Difference> differences, const GuardTree& call, const Inputs& inputs) {
  std::set<string> new_strings;
  for (const Difference& each : differences)
    if (each.kind == Kind::Str && !each.actual.empty())
      new_strings.insert(each.actual);

  for (Difference& each : differences) {
    if (each.kind == Kind::Setting && each.source == "grad_mode")
      each.could_matter = call.needs_gradients();
    const Node* node = call.find_logged(each.source);
    if (!node)
      continue;
    each.type = node->type();
    each.owner_type = owner_type(call, *node);
    each.is_exact_number |=
        inputs.exact.contains(node->source) || !call.fixed_value(node->source).empty();

    if (each.kind == Kind::Stride)
      each.could_matter = do_strides_matter(each, *node);
    if (const auto mode = call.settings().find("grad_mode");
        each.kind == Kind::RequiresGrad && mode != call.settings().end())
      each.could_matter = mode->second == "True";
    // A dict that has grown by the new value of a string is part of that change.
    if (each.kind == Kind::Length && !new_strings.empty())
      if (const string_view key = key_read(call, *node, new_strings); !key.empty())
        each = report::presence(fmt::format("{}[{}]", node->source, key), false);
  }
}

} // namespace guardjit::tools
