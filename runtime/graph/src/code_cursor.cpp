#include "code_cursor.h"

// Pointers into the text are positions, and never C strings.
// NOLINTBEGIN(bugprone-suspicious-stringview-data-usage)
namespace guardjit::graph {

CodeCursor::CodeCursor(std::string_view text, std::uint32_t line_number)
    : below_(text), line_number_(line_number) {
  start_line();
}

void CodeCursor::start_line() {
  line_start_ = below_.data();
  line_ = take_until(below_, "\n");
  take(0);
}

bool CodeCursor::next_line() {
  if (below_.empty())
    return false;
  ++line_number_;
  start_line();
  return true;
}

bool CodeCursor::skip_to_code() {
  while (at_line_end())
    if (!next_line())
      return false;
  return true;
}

void CodeCursor::end_statement() {
  if (!at_line_end() && !accept(";"))
    fail("the end of the statement");
}

std::string_view CodeCursor::take(std::size_t size) {
  const std::string_view token = line_.substr(0, size);
  line_.remove_prefix(std::min(line_.find_first_not_of(" \t\r", size), line_.size()));
  return token;
}

bool CodeCursor::accept(std::string_view token) {
  if (!line_.starts_with(token) || (is_name_char(token.back()) && line_.size() > token.size() &&
                                    is_name_char(line_[token.size()])))
    return false;
  take(token.size());
  return true;
}

void CodeCursor::expect(std::string_view token) {
  if (!accept(token))
    fail("'" + std::string(token) + "'");
}

void CodeCursor::fail(const std::string& expected) const { fail_at(line_, expected); }

std::string_view CodeCursor::take_name() {
  return line_.empty() || is_digit(line_[0]) ? take(0) : take_while(is_name_char);
}

std::string_view CodeCursor::take_dotted_name() {
  const auto starts_name = [&](std::size_t at) {
    return at < line_.size() && is_name(line_.substr(at, 1));
  };
  std::size_t size = 0;
  if (starts_name(0))
    while (size < line_.size() &&
           (is_name_char(line_[size]) || (line_[size] == '.' && starts_name(size + 1))))
      ++size;
  return take(size);
}

std::string_view CodeCursor::take_symbol() {
  return take_while([](char c) { return contains("+-*/%@&|^<>=!", {&c, 1}); });
}

std::string_view CodeCursor::take_quoted() {
  if (line_.empty() || !is_quote(line_[0]))
    return take(0);
  const std::size_t length = quoted_length(line_);
  if (length == 0)
    fail_at(line_.substr(line_.size()), "a closing quote");
  return take(length).substr(1, length - 2);
}

std::string_view CodeCursor::take_annotation() { return accept(":") ? expect_type() : ""; }

std::string_view CodeCursor::expect_name() {
  const std::string_view name = take_name();
  if (name.empty())
    fail("a name");
  return name;
}

std::string_view CodeCursor::expect_type() {
  // A value's description has double quotes, and a type that to_python() quotes has single ones.
  if (line_.starts_with('"'))
    return take_quoted().substr(0, 0);
  if (line_.starts_with('\''))
    return take_quoted();
  std::size_t open = 0;
  const std::string_view type = take_while([&](char c) {
    if (contains(open ? "=;#" : "=;#:,)] ", {&c, 1}))
      return false;
    open += (c == '[' || c == '(') - (c == ']' || c == ')');
    return true;
  });
  if (open || type.empty())
    fail(open ? "a closing bracket" : "a type");
  return type;
}

Argument CodeCursor::expect_value(ArgumentReader& reader) {
  Argument value = reader.take_repr(line_);
  take(0);
  return value;
}

} // namespace guardjit::graph
// NOLINTEND(bugprone-suspicious-stringview-data-usage)
