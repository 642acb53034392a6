#pragma once

#include <guardjit/graph/graph.h>
#include <guardjit/stack.h>

// Each thread has current metadata. While it is preserving, every node that it creates starts with
// that metadata, less the value and the descriptions. While it is not, the setters here do nothing.

namespace guardjit::graph {

/// Turns preservation on or off. The scope restores that, and the current metadata.
Scope preserve_node_meta(bool enable = true);
bool is_preserving_node_meta();
const Meta& current_meta();

/// Adopts the node's metadata, with the node itself as the one ancestor.
Scope set_current_meta(const Node& node, std::string pass_name = {});
/// Adds to the custom annotations.
Scope annotate(const Keywords& annotations);

/// As a Python traceback has them: `  File "model.py", line 3, in forward`.
std::string format_frames(const Stack& stack);
/// Takes formatted frames. None clears the trace.
void set_stack_trace(std::string frames);
/// The current stack trace while preserving, and otherwise the caller's frame.
std::string format_stack(std::source_location caller = std::source_location::current());

void set_grad_fn_seq_nr(std::int64_t number);
/// Undoes the last set_grad_fn_seq_nr(). Throws Error if there is none.
void reset_grad_fn_seq_nr();

/// Moves the users of `old` to `replacement`, which gains it as an ancestor, and erases it unless
/// `replacement` reads it. This needs no preservation.
void replace_node(Node* old, Node* replacement, std::string pass_name);

struct UserLine {
  StackFrame frame;
  /// The line's text, if the trace has it.
  std::string code;
};

/// The innermost frame of a stack trace.
std::optional<UserLine> innermost_frame(std::string_view stack_trace);
/// Where the user's program caused this node: from its own stack trace, or its nearest ancestor's.
std::optional<UserLine> user_line(const Node& node);

/// A JSON object from the name of each `call_function` to the list of its sources.
Result<std::string> provenance_json(const Graph& graph);

} // namespace guardjit::graph
