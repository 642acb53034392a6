#pragma once

#include "names.h"
#include "writer.h"

#include <guardjit/graph/python.h>

namespace guardjit::graph {

/// The escapes of a terminal.
namespace colour {
constexpr std::string_view kRed = "\033[31m", kBlue = "\033[34m", kDim = "\033[2m",
                           kDimBlue = "\033[2m\033[34m", kDimGreen = "\033[2m\033[32m";
} // namespace colour

/// Colours what is written during its life, if colours are on.
class Painted {
public:
  Painted(Writer& out, const PythonOptions& options, std::string_view colour)
      : out_(options.colour ? &(out << colour) : nullptr) {}
  ~Painted() {
    if (out_)
      *out_ << "\033[0m";
  }

private:
  Writer* out_;
};

/// The names in a generated function, and the expressions made of them. No variable or parameter
/// hides a global that the function needs, and no text of the graph's becomes code.
class PythonScope {
public:
  PythonScope(const Graph& graph, const PythonOptions& options);

  std::string_view variable(const Node& node) const { return variables_[std::size_t(node.id())]; }
  /// A placeholder's name in the signature, with any stars.
  std::string_view parameter(const Node& placeholder) const { return parameters_.at(&placeholder); }
  /// A name for a temporary.
  std::string_view fresh(std::string_view candidate) { return names_.create(candidate); }

  /// An expression for a dotted name. Throws Error if there is none.
  std::string_view global(std::string_view path);
  std::vector<PythonCode::Global> take_globals() { return std::move(globals_); }

  void write(Writer& out, const Argument& argument);
  /// In brackets if it is a number, which would bind less tightly than `.` or `**`.
  void write_operand(Writer& out, const Argument& argument);
  /// `(a, b, key = c)`
  void write_call(Writer& out, std::span<const Argument> args, std::span<const Keyword> kwargs);
  /// `base.a.b`, through `getattr` where a name is no identifier.
  void write_path(Writer& out, std::string_view path, const std::function<void()>& write_base);
  /// An annotation, in quotes unless it is sure to be defined.
  void write_type(Writer& out, std::string_view type);

private:
  void name_parameters(const Graph& graph);
  std::string spell_global(std::string_view path);
  std::string_view bind(std::string_view name, std::string_view path);
  void write_float(Writer& out, double number);
  void write_leaf(Writer& out, const Argument& leaf);
  /// What a listing shows for something that has no source. Otherwise throws Error.
  std::string unwritable(std::string text) const;

  const PythonOptions& options_;
  std::pmr::monotonic_buffer_resource arena_;
  Namespace names_{arena_};
  std::vector<std::string_view> variables_;
  std::unordered_map<const Node*, std::string_view> parameters_;
  std::unordered_set<std::string_view> parameter_names_;
  std::unordered_map<std::string_view, std::string_view> spellings_;
  std::unordered_map<Constant, std::string_view> objects_;
  std::vector<PythonCode::Global> globals_;
};

/// Whether Python takes this as the name of a variable or an attribute.
inline bool is_plain_name(std::string_view name) {
  return is_identifier(name) && !is_keyword(name);
}

inline std::string_view without_stars(std::string_view parameter) {
  return parameter.substr(parameter.starts_with("**") ? 2 : parameter.starts_with('*'));
}

// The parts of a verbose listing.

/// `: "f32[2, 3]"`. False if the node's value is not of a kind that is shown.
bool write_value_annotation(Writer& out, const Node& node, const PythonOptions& options);
/// `# File: model.py:3 in forward, code: ...`
std::string origin_comment(const Node& node, const PythonOptions& options);
/// With spaces for what could end a comment.
std::string one_line(std::string text);

} // namespace guardjit::graph
