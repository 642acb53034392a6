#pragma once

#include "argument_reader.h"

namespace guardjit::graph {

/// A place in Python source. It always stands on a token or at the end of a line, and a copy of it
/// looks ahead. What it expects and does not find throws SyntaxError.
class CodeCursor {
public:
  /// Stands on the first line of `text`, which has this number.
  CodeCursor(std::string_view text, std::uint32_t line_number);

  /// Goes to the very next line. Returns false if there is none.
  bool next_line();
  /// Passes line ends, comments and empty lines. Returns false if no code follows.
  bool skip_to_code();
  bool at_line_end() const { return line_.empty() || line_[0] == '#'; }
  bool at_statement_end() const { return at_line_end() || line_[0] == ';'; }
  /// Passes the semicolon, if there is one.
  void end_statement();

  /// What is left of the line.
  std::string_view rest() const { return line_; }
  std::string_view below() const { return below_; }
  std::uint32_t line_number() const { return line_number_; }
  std::uint32_t column() const { return std::uint32_t(line_.data() - line_start_) + 1; }

  /// A token that ends like a name does not match the start of a longer name.
  bool accept(std::string_view token);
  void expect(std::string_view token);
  [[noreturn]] void fail(const std::string& expected) const;

  // Each of these takes nothing if its token does not come next.
  std::string_view take_name();
  std::string_view take_dotted_name();
  /// A run of the characters that operators are made of.
  std::string_view take_symbol();
  /// Returns what is between the quotes, as it is written.
  std::string_view take_quoted();
  /// Takes `: TYPE` and returns the type. A value's description, such as `: "f32[2]"`, is no type.
  std::string_view take_annotation();

  std::string_view expect_name();
  std::string_view expect_type();
  Argument expect_value(ArgumentReader& reader);

  /// Calls `read_item` on each item up to `close`, on any number of lines. Returns whether a comma
  /// came last.
  template <class Read>
  bool read_list(std::string_view close, Read&& read_item) {
    for (bool comma = false;; comma = true) {
      skip_to_code();
      if (accept(close))
        return comma;
      read_item();
      if (accept(close))
        return false;
      if (!accept(","))
        fail("',' or '" + std::string(close) + "'");
    }
  }

private:
  std::string_view take(std::size_t size);
  template <class Predicate>
  std::string_view take_while(Predicate is_part) {
    return take(std::ranges::find_if_not(line_, is_part) - line_.begin());
  }
  void start_line();

  std::string_view line_;
  std::string_view below_;
  const char* line_start_ = nullptr;
  std::uint32_t line_number_;
};

} // namespace guardjit::graph
