#include "guard_tree.h"

#include "json.h"
#include "scan.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace guardjit::tools {

using report::Kind;
using std::string;
using std::string_view;

namespace {

/// Removes the "| | +- " from a line of a tree, and returns its depth.
std::optional<std::uint32_t> take_indent(string_view& line) {
  std::uint32_t depth = 0;
  while (eat(line, "| "))
    ++depth;
  return eat(line, "+- ") ? std::optional(depth) : std::nullopt;
}

/// Kinds of guard are in capitals.
bool is_guard(string_view line) { return line.size() > 1 && line[1] < 'a'; }

string in_few_words(const GuardText& guard) {
  if (const auto tensor = TensorFacts::parse(guard.code))
    return fmt::format("{} {} {}, size [{}], stride [{}]{}", tensor->type, tensor->dtype,
                       tensor->device, fmt::join(tensor->sizes, ", "),
                       fmt::join(tensor->strides, ", "),
                       tensor->requires_grad == "True" ? ", requires grad" : "");
  const auto fact = Fact::parse(guard.code);
  if (!fact)
    return string(guard.code.starts_with("check_no_aliasing(") ? "no aliasing" : guard.code);
  switch (fact->kind) {
  case Kind::Type:
    return fmt::format("type {}", class_name(fact->detail));
  case Kind::Identity:
    return "same object";
  case Kind::Presence:
    // Every tensor has several of these.
    return fact->detail.starts_with("'_dynamo_") ? ""
                                                 : fmt::format("{} {}", fact->detail, fact->value);
  case Kind::Value:
    return fmt::format("is {}", fact->value);
  default:
    return fmt::format("{} {}", fact->kind == Kind::Other ? "version" : to_string(fact->kind),
                       fact->value);
  }
}

} // namespace

string_view GuardTree::Node::type() const {
  const string_view name = full_type();
  return name.starts_with('<') ? name : name.substr(name.rfind('.') + 1);
}

string_view GuardTree::Node::full_type() const {
  string_view line = text.substr(0, text.find('\n'));
  take_after_last(line, ", tag_safe=");
  const string_view type = take_after_last(line, ", type=");
  string_view name = type;
  return eat(name, "<class '") && eat_end(name, "'>") ? name : type;
}

bool GuardTree::Node::is_dict() const {
  return text.substr(0, text.find(": source=")).ends_with("DictGuardManager");
}

std::vector<GuardText> GuardTree::Node::guards(std::size_t most) const {
  std::vector<GuardText> result;
  for (string_view rest = text; !rest.empty() && result.size() < most;)
    if (string_view line = take_until(rest, "\n"); take_indent(line) && is_guard(line)) {
      take_until(line, ": ");
      if (!line.empty())
        result.emplace_back(line);
    }
  return result;
}

GuardTree::GuardTree(string text) : text_(std::move(text)), nodes_(1) {
  // The nodes above the next, with the depths that they were printed at.
  std::vector<std::pair<std::uint32_t, std::uint32_t>> path{{0, 0}};
  for (string_view rest = text_; !rest.empty();) {
    const string_view whole = take_until(rest, "\n");
    string_view line = whole;
    const auto depth = take_indent(line);
    if (!depth)
      continue;
    if (is_guard(line)) {
      add_guard(line, *depth);
      if (string_view& own = nodes_.back().text; *depth > 0)
        own = {own.empty() ? whole.data() : own.data(), whole.data() + whole.size()};
      continue;
    }
    take_until(line, ": source=");
    if (line.empty() || *depth == 0)
      continue;
    const std::size_t end = line.find(", accessed_by=");
    const string_view source = line.substr(0, end != line.npos ? end : line.rfind(", type="));
    while (path.back().second >= *depth)
      path.pop_back();
    const auto index = std::uint32_t(nodes_.size());
    nodes_.push_back({source, whole, std::uint32_t(path.size()), path.back().first});
    path.emplace_back(index, *depth);
    index_.emplace_back(std::hash<string_view>()(source), index);
  }
  std::ranges::sort(index_);

  // No guard checks inference mode, but it takes the autograd keys from every tensor.
  const auto grad_mode = settings_.find("grad_mode");
  if (has_tensors_)
    settings_["inference_mode"] =
        has_autograd_ || (grad_mode != settings_.end() && grad_mode->second == "True") ? "False"
                                                                                       : "True";
}

void GuardTree::add_guard(string_view line, std::size_t depth) {
  if (eat(line, "TENSOR_MATCH: ")) {
    needs_gradients_ = needs_gradients_ || contains(line, ", requires_grad=True");
    if (has_autograd_)
      return;
    const string_view keys = between(line, "DispatchKeySet(", ")");
    has_autograd_ = contains(keys, "Autograd");
    has_tensors_ = true;
    // For releases that do not print the global state.
    for (const auto& [device, key] : {std::pair("cpu", "CPU"), std::pair("cuda", "CUDA")})
      if (keys.starts_with(key))
        settings_.try_emplace(fmt::format("autocast({}).enabled", device),
                              contains(keys, "Autocast") ? "True" : "False");
  } else if (eat(line, "GLOBAL_STATE: ")) {
    take_until(line, " against ");
    settings_.merge(report::parse_settings(GuardText(line).code));
  } else if (eat(line, "NO_TENSOR_ALIASING: check_no_aliasing(")) {
    distinct_ = items(take_operand(line, ")"));
    std::ranges::sort(distinct_);
  } else if (eat(line, "OBJECT_ALIASING: ") || (depth == 0 && eat(line, "LAMBDA_GUARD: "))) {
    const GuardText guard(line);
    string_view right = guard.code;
    const string_view left = take_operand(right, " is ");
    if (!right.empty())
      aliases_.emplace_back(left, right);
    else
      conditions_.push_back(guard);
    if (const auto fact = Fact::parse(guard.code); fact && to_number<double>(fact->value))
      fixed_values_.emplace(fact->subject, fact->value);
  } else if (nodes_.size() == 1) {
    take_until(line, ": ");
    if (const auto fact = Fact::parse(GuardText(line).code); fact && fact->kind == Kind::Value)
      settings_.emplace(fact->subject, fact->value);
  }
}

const GuardTree::Node* GuardTree::find(string_view source) const {
  const std::size_t hash = std::hash<string_view>()(source);
  const auto found = std::ranges::lower_bound(index_, std::pair(hash, std::uint32_t(0)));
  const bool exists = found != index_.end() && nodes_[found->second].source == source;
  return exists ? &nodes_[found->second] : nullptr;
}

const GuardTree::Node* GuardTree::find_logged(string_view source) const {
  const Node* node = find(source);
  const std::size_t end = std::min(source.find_first_of(".["), source.size());
  return node ? node : find(fmt::format("L['{}']{}", source.substr(0, end), source.substr(end)));
}

string_view GuardTree::fixed_value(string_view source) const {
  const auto found = fixed_values_.find(source);
  return found == fixed_values_.end() ? "" : found->second;
}

bool GuardTree::are_distinct(string_view a, string_view b) const {
  return std::ranges::binary_search(distinct_, a) && std::ranges::binary_search(distinct_, b);
}

report::Line GuardTree::line(const Node& node, const GuardText& guard) const {
  report::Line own = guard.line();
  report::Line line = own;
  for (const Node* above = &node; line.file.starts_with("torch/");) {
    above = &nodes_[above->parent];
    if (above->depth == 0 || above->depth + 16 < node.depth)
      return own;
    if (const auto guards = above->guards(1); !guards.empty())
      line = guards[0].line();
  }
  return line ? line : own;
}

std::vector<report::GuardNode> GuardTree::outline() const {
  std::vector<report::GuardNode> result;
  for (const auto& [name, value] : settings_)
    result.push_back({0, name, {"is " + value}});
  for (const Node& node : nodes().subspan(1)) {
    result.push_back({node.depth - 1, string(node.source == "G" ? "globals()" : node.source)});
    for (const GuardText& guard : node.guards())
      if (string words = in_few_words(guard); !words.empty())
        result.back().checks.push_back(std::move(words));
  }
  for (const GuardText& condition : conditions_)
    result.push_back({0, string(condition.code)});
  return result;
}

} // namespace guardjit::tools
