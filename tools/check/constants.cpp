#include "constants.h"

#include <guardjit/detail/scan.h>
#include <guardjit/detail/string_literals.h>

namespace guardjit::tools {
namespace {

bool is_number(const Token& token) {
  return token.kind == Token::Number || token.text == "inf" || token.text == "nan";
}

/// With its sign, as the lowest integer has no positive twin.
Constant number(Lexer& in, const std::string& sign) {
  const Token& token = in.next();
  const bool is_hex = token.text.starts_with("0x");
  const std::string text = sign + std::string(token.text.substr(is_hex ? 2 : 0));
  if (is_hex || is_digits(token.text)) {
    if (const auto value = to_number<std::int64_t>(text, is_hex ? 16 : 10))
      return *value;
    in.fail(token, "an integer of 64 bits");
  }
  if (const auto value = to_number<double>(text))
    return *value;
  in.fail(token, "a number that a float can hold");
}

std::string string(Lexer& in) {
  const Token& token = in.next();
  std::string_view body = token.text.substr(1, token.text.size() - 2);
  std::string text = take_unescaped(body);
  if (!body.empty())
    in.fail({body.substr(0, 2), token.line, Token::Symbol, false},
            R"(one of \n \r \t \\ \' \" \xHH)");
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
