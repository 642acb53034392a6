#include <guardjit/graph/provenance.h>

#include "storage.h"

namespace guardjit::graph {
namespace {

/// The metadata is shared with the nodes made under it, and copied if it changes while they live.
struct Current {
  bool preserving = false;
  std::shared_ptr<Meta> meta;

  Meta& edit() {
    if (meta.use_count() != 1)
      meta = std::make_shared<Meta>(current_meta());
    return *meta;
  }
};

thread_local Current current;

/// Reads `File "model.py", line 3, in forward`.
std::optional<StackFrame> parse_frame(std::string_view line) {
  std::string_view rest = take_after_last(line, "\", line ");
  const auto number = take_number<std::uint32_t>(rest);
  if (!eat(line, "File \"") || !number || !eat(rest, ", in "))
    return std::nullopt;
  return StackFrame{std::string(line), *number, std::string(rest)};
}

} // namespace

std::shared_ptr<Meta> inherited_meta() { return current.preserving ? current.meta : nullptr; }

Scope preserve_node_meta(bool enable) { return Scope::set(current, {enable, current.meta}); }
bool is_preserving_node_meta() { return current.preserving; }

const Meta& current_meta() {
  static const Meta empty;
  return current.meta ? *current.meta : empty;
}

Scope set_current_meta(const Node& node, std::string pass_name) {
  if (!current.preserving)
    return Scope({});
  const Meta& adopted = node.meta();
  return Scope::set(
      current.meta,
      std::make_shared<Meta>(Meta{
          .stack_trace = adopted.stack_trace,
          .from_node = {NodeSource(&node, std::move(pass_name), {NodeSource::Action::Create})},
          .grad_fn_seq_nr = adopted.grad_fn_seq_nr,
          .custom = adopted.custom,
          .extra = adopted.extra,
      }));
}

Scope annotate(const Keywords& annotations) {
  if (!current.preserving)
    return Scope({});
  Scope scope(
      [saved = current_meta().custom]() mutable { current.edit().custom = std::move(saved); });
  for (const auto& [name, value] : annotations)
    set_keyword(current.edit().custom, name, value);
  return scope;
}

std::string format_frames(const Stack& stack) {
  std::string text;
  for (const StackFrame& frame : stack)
    text += "  File \"" + frame.file + "\", line " + std::to_string(frame.line) + ", in " +
            frame.function + "\n";
  return text;
}

void set_stack_trace(std::string frames) {
  if (current.preserving && frames != current_meta().stack_trace)
    current.edit().stack_trace = std::move(frames);
}

std::string format_stack(std::source_location caller) {
  return current.preserving ? current_meta().stack_trace : format_frames({StackFrame::at(caller)});
}

void set_grad_fn_seq_nr(std::int64_t number) {
  if (current.preserving)
    current.edit().grad_fn_seq_nr.push_back(number);
}

void reset_grad_fn_seq_nr() {
  if (!current.preserving)
    return;
  if (current_meta().grad_fn_seq_nr.empty())
    throw Error("there is no gradient sequence number to reset");
  current.edit().grad_fn_seq_nr.pop_back();
}

void replace_node(Node* old, Node* replacement, std::string pass_name) {
  if (!old)
    throw Error("the node to replace is null");
  if (old == replacement)
    return;
  old->replace_all_uses_with(replacement);
  NodeSource source(old, std::move(pass_name), {NodeSource::Action::Replace});
  replacement->edit_meta().from_node.push_back(std::move(source));
  if (old->users().empty())
    old->graph().erase(old);
}

std::optional<UserLine> innermost_frame(std::string_view stack_trace) {
  std::string_view below;
  while (!stack_trace.empty()) {
    const std::size_t start = stack_trace.rfind('\n') + 1;
    const std::string_view line = trim(stack_trace.substr(start));
    if (auto frame = parse_frame(line))
      return UserLine{std::move(*frame), std::string(below)};
    below = line;
    stack_trace = stack_trace.substr(0, start ? start - 1 : 0);
  }
  return std::nullopt;
}

std::optional<UserLine> user_line(const Node& node) {
  std::vector<const NodeSource::Fields*> ancestors;
  std::unordered_set<const NodeSource::Fields*> seen;
  const auto look_at = [&](const auto& record) {
    for (const NodeSource& source : record.from_node)
      if (seen.insert(source.operator->()).second)
        ancestors.push_back(source.operator->());
    return innermost_frame(record.stack_trace);
  };
  std::optional<UserLine> line = look_at(node.meta());
  for (std::size_t i = 0; !line && i < ancestors.size(); ++i)
    line = look_at(*ancestors[i]);
  return line;
}

} // namespace guardjit::graph
