// Recursive descent, one function per level of Python's precedence, loosest last.

#include "constants.h"
#include "expressions.h"

#include <fmt/format.h>

namespace guardjit::tools {
namespace {

struct Spelling {
  ShapeOp op;
  std::size_t arity;
  std::string_view pattern;
};

constexpr Spelling kSpellings[] = {
#define OP(name, arity, pattern) {ShapeOp::name, arity, pattern},
    GUARDJIT_SHAPE_OPS(OP)
#undef OP
};

/// The op, if the next token is one of these infix ones.
std::optional<ShapeOp> accept_infix(Lexer& in, std::initializer_list<ShapeOp> ops) {
  for (const ShapeOp op : ops) {
    const std::string_view pattern = kSpellings[std::size_t(op)].pattern;
    constexpr std::size_t kSide = std::string_view("{} ").size();
    if (in.accept(pattern.substr(kSide, pattern.size() - 2 * kSide)))
      return op;
  }
  return std::nullopt;
}

ShapeExpr left_to_right(Lexer& in, std::initializer_list<ShapeOp> ops,
                        ShapeExpr (*operand)(Lexer&)) {
  ShapeExpr left = operand(in);
  while (const auto op = accept_infix(in, ops))
    left = ShapeExpr::apply(*op, {left, operand(in)});
  return left;
}

/// `min` and `max` take any number of arguments from two.
ShapeExpr call(Lexer& in, const Spelling& function) {
  const Token& name = in.next();
  in.expect("(");
  std::vector<ShapeExpr> arguments;
  in.separated(")", [&] {
    if (function.arity == 2 && arguments.size() == 2)
      arguments = {ShapeExpr::apply(function.op, arguments)};
    arguments.push_back(parse_shape(in));
  });
  if (arguments.size() != function.arity)
    throw SyntaxError(in.location(name),
                      fmt::format("expected {} for {}, found {}",
                                  function.arity == 1 ? "one argument" : "two arguments or more",
                                  name.text, arguments.size()));
  return ShapeExpr::apply(function.op, std::move(arguments));
}

ShapeExpr read(Lexer& in) {
  const Source source = parse_source(in);
  if (!in.accept(":") || in.accept("int"))
    return source;
  if (in.accept("float"))
    return {source, NumberType::Float};
  if (in.accept("bool"))
    return {source, NumberType::Bool};
  in.fail("int, float or bool");
}

ShapeExpr atom(Lexer& in) {
  const Token& token = in.peek();
  if (in.accept("(")) {
    ShapeExpr inner = parse_shape(in);
    in.expect(")");
    return inner;
  }
  if (at_source(in))
    return read(in);
  for (const Spelling& function : kSpellings)
    if (function.pattern.starts_with(std::string(token.text) + "("))
      return call(in, function);
  const Constant scalar = accept_scalar(in).value_or(Constant());
  if (const auto* integer = scalar.get_if<std::int64_t>())
    return *integer;
  if (const auto* real = scalar.get_if<double>())
    return *real;
  if (const auto* flag = scalar.get_if<bool>())
    return *flag;
  in.fail(token, "a number, a source, a function or '('");
}

ShapeExpr unary(Lexer& in) {
  // A sign belongs to its number, except in `-2 ** 2`.
  const bool is_signed_number = in.peek(1).kind == Token::Number && in.peek(2).text != "**";
  if (!is_signed_number && in.accept("-")) {
    const Lexer::Nested nested(in);
    return -unary(in);
  }
  ShapeExpr base = atom(in);
  if (!in.accept("**"))
    return base;
  const Lexer::Nested nested(in);
  return pow(base, unary(in));
}

ShapeExpr product(Lexer& in) {
  return left_to_right(in, {ShapeOp::Mul, ShapeOp::Div, ShapeOp::FloorDiv, ShapeOp::Mod}, unary);
}

ShapeExpr sum(Lexer& in) { return left_to_right(in, {ShapeOp::Add, ShapeOp::Sub}, product); }

/// `a < b < c` is `a < b and b < c`.
ShapeExpr comparison(Lexer& in) {
  using enum ShapeOp;
  ShapeExpr left = sum(in);
  std::optional<ShapeExpr> chain;
  std::size_t middle = 0;
  while (const auto op = accept_infix(in, {Eq, Ne, Lt, Le, Gt, Ge})) {
    in.repeat(middle);
    const std::size_t start = in.extent();
    const ShapeExpr right = sum(in);
    middle = in.extent() - start;
    const ShapeExpr link = ShapeExpr::apply(*op, {left, right});
    chain = chain ? *chain && link : link;
    left = right;
  }
  return chain.value_or(left);
}

ShapeExpr negation(Lexer& in) {
  if (!in.accept("not"))
    return comparison(in);
  const Lexer::Nested nested(in);
  return !negation(in);
}

ShapeExpr conjunction(Lexer& in) { return left_to_right(in, {ShapeOp::And}, negation); }

ShapeExpr disjunction(Lexer& in) { return left_to_right(in, {ShapeOp::Or}, conjunction); }

} // namespace

ShapeExpr parse_shape(Lexer& in) {
  const Lexer::Nested nested(in);
  ShapeExpr value = disjunction(in);
  if (!in.accept("if"))
    return value;
  const ShapeExpr condition = disjunction(in);
  in.expect("else");
  return ShapeExpr::apply(ShapeOp::Where, {condition, value, parse_shape(in)});
}

} // namespace guardjit::tools
