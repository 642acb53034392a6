#pragma once

// Steps through the Python code in a log.

#include <guardjit/detail/scan.h>

#include <string>
#include <vector>

namespace guardjit::tools {

/// The first place in Python code, outside strings and brackets, where `is_wanted(rest)`.
template <class Predicate>
std::size_t find_outermost(std::string_view code, Predicate is_wanted) {
  std::size_t depth = 0;
  for (std::size_t at = 0; at < code.size(); ++at) {
    const char c = code[at];
    if (depth == 0 && is_wanted(code.substr(at)))
      return at;
    if (is_quote(c)) {
      const std::size_t length = quoted_length(code.substr(at));
      if (length == 0)
        break;
      at += length - 1;
    } else if (c == '(' || c == '[' || c == '{') {
      ++depth;
    } else if (depth > 0 && (c == ')' || c == ']' || c == '}')) {
      --depth;
    }
  }
  return code.npos;
}

/// Like take_until, for a mark outside strings and brackets.
inline std::string_view take_operand(std::string_view& code, std::string_view mark) {
  const auto is_mark = [mark](std::string_view rest) { return rest.starts_with(mark); };
  const std::string_view head = code.substr(0, find_outermost(code, is_mark));
  code.remove_prefix(head.size());
  eat(code, mark);
  return head;
}

/// The items of "a, f(b, c)".
inline std::vector<std::string_view> items(std::string_view list) {
  std::vector<std::string_view> result;
  while (!list.empty())
    result.push_back(take_operand(list, ", "));
  return result;
}

/// Removes the repr of a Python string from the start of `text`, and returns that string on one
/// line.
inline std::string take_repr(std::string_view& text) {
  const std::size_t length = text.empty() ? 0 : quoted_length(text);
  std::string_view rest = length ? text.substr(1, length - 2) : "";
  text.remove_prefix(length);
  std::string value(take_until(rest, "\\"));
  while (!rest.empty()) {
    const auto byte = rest[0] == 'x' ? to_number<int>(rest.substr(1, 2), 16) : std::nullopt;
    value += byte ? char(*byte) : rest[0] == 'n' ? ' ' : rest[0];
    rest.remove_prefix(byte ? std::min<std::size_t>(3, rest.size()) : 1);
    value += take_until(rest, "\\");
  }
  return value;
}

} // namespace guardjit::tools
