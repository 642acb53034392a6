#include "constants.h"

#include <charconv>

namespace guardjit::tools {
namespace {

/// Empty unless all of the text is a T.
template <class T, class... Base>
std::optional<T> convert(std::string_view text, Base... base) {
  T value{};
  const char* last = text.data() + text.size();
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage)
  const auto [end, error] = std::from_chars(text.data(), last, value, base...);
  return error == std::errc() && end == last ? std::optional(value) : std::nullopt;
}

bool is_number(const Token& token) {
  return token.kind == Token::Number || token.text == "inf" || token.text == "nan";
}

/// With its sign, as the lowest integer has no positive twin.
Constant number(Lexer& in, const std::string& sign) {
  const Token& token = in.next();
  const bool is_hex = token.text.starts_with("0x");
  const std::string text = sign + std::string(token.text.substr(is_hex ? 2 : 0));
  if (is_hex || token.text.find_first_not_of("0123456789") == token.text.npos) {
    if (const auto value = convert<std::int64_t>(text, is_hex ? 16 : 10))
      return *value;
    in.fail(token, "an integer of 64 bits");
  }
  if (const auto value = convert<double>(text))
    return *value;
  in.fail(token, "a number that a float can hold");
}

std::string string(Lexer& in) {
  constexpr std::string_view kEscapes = "nrt\\'\"";
  constexpr std::string_view kMeanings = "\n\r\t\\'\"";
  const Token& token = in.next();
  const std::string_view body = token.text.substr(1, token.text.size() - 2);
  std::string text;
  for (std::size_t i = 0; i < body.size(); ++i) {
    if (body[i] != '\\') {
      text += body[i];
    } else if (const std::size_t escape = kEscapes.find(body[++i]); escape != kEscapes.npos) {
      text += kMeanings[escape];
    } else if (const auto byte = convert<std::uint8_t>(body.substr(i + 1, 2), 16);
               byte && body[i] == 'x' && i + 2 < body.size()) {
      text += char(*byte);
      i += 2;
    } else {
      in.fail({body.substr(i - 1, 2), token.line, Token::Symbol, false},
              R"(one of \n \r \t \\ \' \" \xHH)");
    }
  }
  return text;
}

} // namespace

std::optional<Constant> accept_scalar(Lexer& in) {
  if (in.peek().kind == Token::String)
    return string(in);
  if (is_number(in.peek()))
    return number(in, "");
  if (is_number(in.peek(1)) && in.accept("-"))
    return number(in, "-");
  if (in.accept("none") || in.accept("None"))
    return Constant();
  if (in.accept("true") || in.accept("True"))
    return Constant(true);
  if (in.accept("false") || in.accept("False"))
    return Constant(false);
  return std::nullopt;
}

Constant parse_constant(Lexer& in) {
  const Lexer::Nested nested(in);
  if (auto scalar = accept_scalar(in))
    return *scalar;
  if (!in.accept("["))
    in.fail("none, a bool, a number, a string or a list");
  Constant::List items;
  in.separated("]", [&] { items.push_back(parse_constant(in)); });
  return items;
}

std::int64_t parse_integer(Lexer& in) {
  const Token& token = in.peek();
  const auto scalar = accept_scalar(in);
  const auto* integer = scalar ? scalar->get_if<std::int64_t>() : nullptr;
  if (!integer)
    in.fail(token, "an integer");
  return *integer;
}

std::string parse_name(Lexer& in, std::string_view what) {
  return in.peek().kind == Token::String ? string(in) : in.name(what);
}

} // namespace guardjit::tools
