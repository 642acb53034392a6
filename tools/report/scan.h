#pragma once

// Small steps through text. Each takes time in proportion to the text that it passes.

#include <algorithm>
#include <charconv>
#include <optional>
#include <string_view>
#include <vector>

namespace guardjit::tools {

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != text.npos;
}

/// Removes `prefix`, if `text` starts with it.
inline bool eat(std::string_view& text, std::string_view prefix) {
  const bool found = text.starts_with(prefix);
  text.remove_prefix(found ? prefix.size() : 0);
  return found;
}

inline bool eat_end(std::string_view& text, std::string_view suffix) {
  const bool found = text.ends_with(suffix);
  text.remove_suffix(found ? suffix.size() : 0);
  return found;
}

/// Removes all up to the first `mark`, and the mark. Returns the former; with no mark, everything.
inline std::string_view take_until(std::string_view& text, std::string_view mark) {
  const std::string_view head = text.substr(0, text.find(mark));
  text.remove_prefix(head.size());
  eat(text, mark);
  return head;
}

/// Removes the last `mark` and all after it. Returns the latter; with no mark, nothing.
inline std::string_view take_after_last(std::string_view& text, std::string_view mark) {
  const std::size_t at = text.rfind(mark);
  if (at == text.npos)
    return "";
  const std::string_view tail = text.substr(at + mark.size());
  text = text.substr(0, at);
  return tail;
}

/// What lies between the first `open` and the next `close`, or the end.
inline std::string_view between(std::string_view text, std::string_view open,
                                std::string_view close) {
  take_until(text, open);
  return take_until(text, close);
}

inline std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

/// Empty unless all of `text` is the number.
template <class Number>
std::optional<Number> to_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number)
                                                                  : std::nullopt;
}

/// The first place in Python code, outside strings and brackets, where `is_wanted(rest)`.
template <class Predicate>
std::size_t find_outermost(std::string_view code, Predicate is_wanted) {
  std::size_t depth = 0;
  char quote = 0;
  for (std::size_t at = 0; at < code.size(); ++at) {
    const char c = code[at];
    if (quote) {
      at += c == '\\';
      quote = c == quote ? '\0' : quote;
    } else if (depth == 0 && is_wanted(code.substr(at))) {
      return at;
    } else if (c == '\'' || c == '"') {
      quote = c;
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

} // namespace guardjit::tools
