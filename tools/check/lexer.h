#pragma once

#include <guardjit/result.h>

#include <string_view>
#include <vector>

namespace guardjit::tools {

/// An Error that already says where.
struct SyntaxError : Error {
  using Error::Error;
};

struct Token {
  enum Kind : std::uint8_t { Name, Number, String, Symbol, Expectation, Newline, End };

  /// As written. An Expectation is `=>` and the rest of its line, up to any comment.
  std::string_view text;
  std::uint32_t line;
  Kind kind;
  /// Whether space precedes it, which tells `L.x [1]` from `L.x[1]`.
  bool spaced;
};

/// The tokens of a guard file, and a position in them. Lines run on inside brackets.
class Lexer {
public:
  static constexpr std::size_t kMaxNesting = 100;
  static constexpr std::size_t kMaxRepeated = 1 << 21;

  /// Held while parsing anything that may contain itself.
  class Nested {
  public:
    explicit Nested(Lexer& lexer) : lexer_(lexer) { lexer.check_nesting(++lexer.nesting_); }
    Nested(const Nested&) = delete;
    ~Nested() { --lexer_.nesting_; }

  private:
    Lexer& lexer_;
  };

  /// `text` must outlive the tokens.
  Lexer(std::string file, std::string_view text);

  const Token& peek(std::size_t ahead = 0) const;
  const Token& next();
  const Token& last() const { return tokens_[position_ - 1]; }
  bool at_end_of_line() const { return peek().kind >= Token::Newline; }

  /// Takes the next token if it reads so.
  bool accept(std::string_view text);
  /// The same, if no space precedes it.
  bool accept_attached(std::string_view text) { return !peek().spaced && accept(text); }
  void expect(std::string_view text);
  std::string name(std::string_view what);

  /// Parses items up to `close`, with commas between them and perhaps after.
  template <class Item>
  void separated(std::string_view close, Item item) {
    while (!accept(close)) {
      item();
      if (peek().text != close && !accept(","))
        fail("',' or '" + std::string(close) + "'");
    }
  }

  std::size_t nesting() const { return nesting_; }
  void check_nesting(std::size_t depth) const;

  /// The tokens taken so far, with those that count twice.
  std::size_t extent() const { return position_ + repeated_; }
  /// For an operand that is used twice. Nesting those doubles the work at each level.
  void repeat(std::size_t tokens);

  Location location(const Token& token) const;
  /// Throws "expected ..., found ...".
  [[noreturn]] void fail(std::string_view expected) const { fail(peek(), expected); }
  [[noreturn]] void fail(const Token& found, std::string_view expected) const;

  /// Gives any Error from `action` the place of this token, unless it has one.
  template <class Action>
  auto located(const Token& token, Action action) const {
    try {
      return action();
    } catch (const SyntaxError&) {
      throw;
    } catch (const Error& error) {
      throw SyntaxError(location(token), error.what());
    }
  }

private:
  Token scan(std::string_view rest, std::uint32_t line) const;

  std::string file_;
  std::string_view text_;
  std::vector<Token> tokens_;
  std::size_t position_ = 0;
  std::size_t nesting_ = 0;
  std::size_t repeated_ = 0;
};

} // namespace guardjit::tools
