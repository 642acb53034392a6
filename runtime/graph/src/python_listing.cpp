// What a verbose listing adds to generated source.

#include "python_scope.h"
#include "repr.h"

#include <guardjit/graph/provenance.h>

#include <algorithm>

namespace guardjit::graph {
namespace {

std::string str(const Argument& argument) {
  Writer out;
  write_str(out, argument);
  return out.take();
}

Argument truncated(const Argument& value) {
  constexpr std::size_t kMaxCharacters = 40;
  const std::string text = str(value);
  std::size_t characters = 0;
  for (std::size_t i = 0; i < text.size(); ++i)
    if (starts_character(text[i]) && ++characters > kMaxCharacters)
      return text.substr(0, i) + "...";
  return value;
}

} // namespace

std::string one_line(std::string text) {
  std::ranges::replace_if(text, [](char c) { return c == '\n' || c == '\r' || c == '\0'; }, ' ');
  return text;
}

bool write_value_annotation(Writer& out, const Node& node, const PythonOptions& options) {
  const std::optional<Argument>& value = node.meta().value;
  if (!value || (!value->tensor() && !value->symbolic()))
    return false;
  // Each part is escaped, as the whole is a string literal.
  const auto part = [&](std::string_view colour, std::string_view text) {
    const Painted painted(out, options, colour);
    out << escape_string(text, '"');
  };
  out << ": \"";
  if (const TensorMeta* tensor = value->tensor()) {
    part(colour::kRed, abbreviation(tensor->dtype));
    part(colour::kBlue, Argument::list(tensor->sizes).text());
    part(colour::kDimBlue, options.strides ? Argument::list(tensor->strides).text() : "");
    part(colour::kDimGreen, options.device ? tensor->device : "");
  } else {
    out << escape_string("Sym(" + value->symbolic()->expression + ")", '"');
  }
  out << '"';
  return true;
}

std::string origin_comment(const Node& node, const PythonOptions& options) {
  const Meta& meta = node.meta();
  Writer out;
  for (const std::string& key : options.meta_keys)
    if (const Argument* value = find_keyword(meta.extra, key))
      write_str(out << (out.size() ? ", " : "# ") << key << ": ", *value);
  out << (out.size() ? " #" : "#");
  if (!meta.custom.empty()) {
    out << " Annotation: {";
    out.join(meta.custom, [&](const Keyword& annotation) {
      out << string_repr(annotation.name);
      write_repr(out << ": ", truncated(annotation.value));
    });
    out << '}';
  }
  if (const std::optional<UserLine> line = user_line(node))
    out << " File: " << line->frame.text() << (line->code.empty() ? "" : ", code: ") << line->code;
  else
    out << " No stacktrace found for following nodes";
  return one_line(out.take());
}

} // namespace guardjit::graph
