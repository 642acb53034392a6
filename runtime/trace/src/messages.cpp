#include "messages.h"

#include <fmt/format.h>

#include <cctype>
#include <typeinfo>

namespace guardjit::trace {
namespace {

bool is_in_name(unsigned char c) { return std::isalnum(c) || c == '_' || c >= 0x80; }

/// Finds the last name before a parameter list, outside all brackets. It is empty for a lambda,
/// which GCC writes as `f()::<lambda()>` and Clang as a call operator.
std::string_view bare_name(std::string_view signature) {
  std::string_view name;
  int depth = 0;
  for (std::size_t i = 0, start = 0; i < signature.size(); ++i) {
    const char c = signature[i];
    if (depth == 0 && signature.substr(i).starts_with("<lambda("))
      return {};
    if (depth == 0 && c == '(' && start < i)
      name = signature.substr(start, i - start);
    depth += (c == '(' || c == '<' || c == '[') - (c == ')' || c == '>' || c == ']');
    if (!is_in_name(c))
      start = i + 1;
  }
  return name == "operator" ? "" : name;
}

class ErrorWithTraceback final : public Error {
public:
  ErrorWithTraceback(const Error& error, const std::string& lines)
      : Error(error), whole_(error.what() + lines) {}

  const char* what() const noexcept override {
    return is_in_function() ? Error::what() : whole_.what();
  }

private:
  /// Unlike a string, it cannot throw when it is copied.
  Error whole_;
};

} // namespace

std::string with_article(Kind kind) {
  const std::string name(to_string(kind));
  return kind <= Kind::None ? name : (name[0] == 'i' || name[0] == 'o' ? "an " : "a ") + name;
}

std::string wrong_count(std::string_view function, std::size_t expected, std::size_t given) {
  return fmt::format("{} takes {} argument{}, but was given {}", function, expected,
                     expected == 1 ? "" : "s", given);
}

StackFrame frame_at(Where where, std::string_view traced) {
  const std::string_view name = bare_name(where.function_name());
  return {where.file_name(), where.line(), std::string(name.empty() ? traced : name)};
}

std::string Traceback::lines() const {
  std::string text;
  for (const StackFrame& frame : stack) {
    if (&frame != &stack.back() || line == Line::Exact)
      text += "\n  at " + frame.text();
    else if (line == Line::Earlier)
      text += "\n  at or after " + frame.text();
    else
      text += fmt::format("\n  in {}, which is wrapped at {}:{}", frame.function, frame.file,
                          frame.line);
  }
  return text;
}

void rethrow_with_traceback(const Error& error, const GraphBreak& graph_break) {
  const bool is_plain = typeid(error) == typeid(Error);
  // The trace met the same error. Its frames replace those of a callee, which lack the callers.
  if (graph_break.reason.ends_with(error.what()) &&
      (is_plain || typeid(error) == typeid(ErrorWithTraceback)))
    throw ErrorWithTraceback(error, graph_break.lines());
  if (is_plain)
    throw ErrorWithTraceback(error, "\nThe function ran eagerly because of a graph break" +
                                        graph_break.lines());
  throw;
}

} // namespace guardjit::trace
