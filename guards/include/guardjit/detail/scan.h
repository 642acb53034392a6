#pragma once

// The small steps through text that all our parsers share. Each takes time in proportion to the
// text that it passes. Like all of detail/, this is not a public interface.

#include <algorithm>
#include <charconv>
#include <concepts>
#include <optional>
#include <string_view>

namespace guardjit {

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_quote(char c) { return c == '\'' || c == '"'; }
/// An ASCII letter, a digit or an underscore.
inline bool is_word_char(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_';
}
/// Also takes any byte outside ASCII, since a Python name may be in any script.
inline bool is_name_char(char c) { return is_word_char(c) || (c & 0x80); }
/// False for the second and later bytes of a character in UTF-8.
inline bool starts_character(char c) { return (c & 0xc0) != 0x80; }

inline bool is_digits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, is_digit);
}
inline bool is_name(std::string_view text) {
  return !text.empty() && !is_digit(text[0]) && std::ranges::all_of(text, is_name_char);
}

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

inline std::string_view trimmed(std::string_view text, std::string_view blanks = " ") {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

/// Removes the number that `text` starts with. If there is none that fits, it removes nothing.
template <class Number>
std::optional<Number> take_number(std::string_view& text, std::same_as<int> auto... base) {
  Number number{};
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage)
  const auto [end, error] =
      std::from_chars(text.data(), text.data() + text.size(), number, base...);
  if (error != std::errc())
    return std::nullopt;
  text.remove_prefix(end - text.data());
  return number;
}

/// Empty unless all of `text` is the number.
template <class Number>
std::optional<Number> to_number(std::string_view text, std::same_as<int> auto... base) {
  const auto number = take_number<Number>(text, base...);
  return text.empty() ? number : std::nullopt;
}

/// The length of the quoted string that opens `text`, with both quotes. It is zero if the text
/// ends, or one of `line_breaks` comes, before the closing quote.
inline std::size_t quoted_length(std::string_view text, std::string_view line_breaks = "") {
  bool is_escaped = false;
  for (std::size_t i = 1; i < text.size() && line_breaks.find(text[i]) == text.npos; ++i) {
    if (text[i] == text[0] && !is_escaped)
      return i + 1;
    is_escaped = text[i] == '\\' && !is_escaped;
  }
  return 0;
}

} // namespace guardjit
