#include "lexer.h"

#include <guardjit/detail/scan.h>

#include <fmt/format.h>

#include <algorithm>

namespace guardjit::tools {
namespace {

constexpr std::string_view kLineBreaks = "\r\n";
constexpr std::string_view kBlanks = " \t";
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
constexpr std::string_view kSymbols[] = {"**", "//", "==", "!=", "<=", ">=", "+", "-",
                                         "*",  "/",  "%",  "<",  ">",  "=",  "?", ".",
                                         ",",  ":",  "(",  ")",  "[",  "]",  "{", "}"};

bool among(char c, std::string_view set) { return set.find(c) != set.npos; }

/// Takes in stray letters too, so that `12ab` is one bad number.
std::size_t number_length(std::string_view text) {
  std::size_t i = 1;
  while (i < text.size() && (is_word_char(text[i]) || text[i] == '.' ||
                             (among(text[i], "+-") && among(text[i - 1], "eE") && text[1] != 'x')))
    ++i;
  return i;
}

std::size_t expectation_length(std::string_view text) {
  std::size_t i = 0;
  // Once a quote is left open, no later one of its kind can close.
  std::string quotes = "'\"";
  while (i < text.size() && !among(text[i], "#\r\n")) {
    const std::size_t length =
        among(text[i], quotes) ? quoted_length(text.substr(i), kLineBreaks) : 1;
    if (length == 0)
      std::erase(quotes, text[i]);
    i += std::max<std::size_t>(length, 1);
  }
  return text.substr(0, i).find_last_not_of(kBlanks) + 1;
}

std::string show(const Token& token) {
  constexpr std::size_t kMaxShown = 40;
  if (token.kind == Token::Newline)
    return "the end of the line";
  if (token.kind == Token::End)
    return "the end of the file";
  const auto first = static_cast<unsigned char>(token.text[0]);
  if (first < ' ' || first > '~')
    return fmt::format("the byte {:#04x}", first);
  const std::string_view quote = token.kind == Token::String ? "" : "'";
  return fmt::format("{0}{1}{2}{0}", quote, token.text.substr(0, kMaxShown),
                     token.text.size() > kMaxShown ? "..." : "");
}

} // namespace

Lexer::Lexer(std::string file, std::string_view text)
    : file_(std::move(file)),
      text_(text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0)) {
  std::string_view rest = text_;
  std::uint32_t line = 1;
  std::size_t open_brackets = 0;
  while (tokens_.empty() || tokens_.back().kind != Token::End) {
    const std::size_t before = rest.size();
    rest.remove_prefix(std::min(rest.find_first_not_of(kBlanks), rest.size()));
    if (rest.starts_with('#'))
      rest.remove_prefix(std::min(rest.find_first_of(kLineBreaks), rest.size()));

    Token token = scan(rest, line);
    token.spaced = rest.size() != before;
    rest.remove_prefix(token.text.size());
    line += token.kind == Token::Newline;
    if (token.kind == Token::Symbol && among(token.text[0], "([{"))
      ++open_brackets;
    else if (token.kind == Token::Symbol && among(token.text[0], ")]}") && open_brackets > 0)
      --open_brackets;
    if (token.kind != Token::Newline || open_brackets == 0)
      tokens_.push_back(token);
  }
}

Token Lexer::scan(std::string_view rest, std::uint32_t line) const {
  const auto token = [&](Token::Kind kind, std::size_t length) {
    return Token{rest.substr(0, length), line, kind, false};
  };
  if (rest.empty())
    return token(Token::End, 0);
  if (among(rest[0], kLineBreaks))
    return token(Token::Newline, rest.starts_with("\r\n") ? 2 : 1);
  if (is_digit(rest[0]) || (rest.size() > 1 && rest[0] == '.' && is_digit(rest[1])))
    return token(Token::Number, number_length(rest));
  if (is_word_char(rest[0]))
    return token(Token::Name, std::ranges::find_if_not(rest, is_word_char) - rest.begin());
  if (is_quote(rest[0])) {
    if (const std::size_t length = quoted_length(rest, kLineBreaks))
      return token(Token::String, length);
    fail(token(Token::Newline, 0), "a closing quote for this string");
  }
  if (rest.starts_with("=>"))
    return token(Token::Expectation, expectation_length(rest));
  for (const std::string_view symbol : kSymbols)
    if (rest.starts_with(symbol))
      return token(Token::Symbol, symbol.size());
  fail(token(Token::Symbol, 1), "a name, a number, a string or a symbol, in UTF-8");
}

const Token& Lexer::peek(std::size_t ahead) const {
  return tokens_[std::min(position_ + ahead, tokens_.size() - 1)];
}

const Token& Lexer::next() {
  const Token& token = peek();
  position_ += token.kind != Token::End;
  return token;
}

bool Lexer::accept(std::string_view text) {
  if (peek().text != text)
    return false;
  next();
  return true;
}

void Lexer::expect(std::string_view text) {
  if (!accept(text))
    fail(fmt::format("'{}'", text));
}

std::string Lexer::name(std::string_view what) {
  if (peek().kind != Token::Name)
    fail(what);
  return std::string(next().text);
}

void Lexer::check_nesting(std::size_t depth) const {
  if (depth > kMaxNesting)
    throw SyntaxError(
        location(peek()),
        fmt::format("expected at most {} levels of nesting, found more", kMaxNesting));
}

void Lexer::repeat(std::size_t tokens) {
  repeated_ += tokens;
  if (repeated_ > kMaxRepeated)
    throw SyntaxError(location(last()),
                      fmt::format("expected chained comparisons to repeat at most {} tokens in "
                                  "all, found more",
                                  kMaxRepeated));
}

Location Lexer::location(const Token& token) const {
  std::string_view before = text_.substr(0, token.text.data() - text_.data());
  before.remove_prefix(before.find_last_of(kLineBreaks) + 1);
  const auto column = std::ranges::count_if(before, starts_character);
  return {file_, token.line, std::uint32_t(column + 1)};
}

void Lexer::fail(const Token& found, std::string_view expected) const {
  throw SyntaxError(location(found), fmt::format("expected {}, found {}", expected, show(found)));
}

} // namespace guardjit::tools
