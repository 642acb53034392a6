#include <guardjit/shape_expr.h>

#include <guardjit/result.h>

#include <boost/container_hash/hash.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace guardjit {

struct ShapeExpr::Node {
  ShapeOp op;
  NumberType type;
  std::vector<ShapeExpr> operands = {};
  Constant value = {};
  Source source = {};

  std::uint32_t depth = 1;
  /// As a tree: a shared operand counts each time.
  std::uint32_t size = 1;
  std::size_t hash = 0;
};

namespace {

using enum ShapeOp;

struct OpInfo {
  std::string_view name;
  std::size_t arity;
  std::string_view pattern;

  bool is_function() const { return pattern.ends_with(')'); }
};

const OpInfo& info(ShapeOp op) {
  static constexpr OpInfo kOps[] = {
#define OP(name, arity, pattern) {#name, arity, pattern},
      GUARDJIT_SHAPE_OPS(OP)
#undef OP
  };
  return kOps[std::size_t(op)];
}

NumberType result_type(ShapeOp op, std::span<const ShapeExpr> operands) {
  if (op == Not || (op >= Eq && op <= Or))
    return NumberType::Bool;
  if (op == Floor || op == Ceil || op == Trunc || op == Round)
    return NumberType::Int;
  if (op == ToFloat || op == Sqrt || op == Div)
    return NumberType::Float;
  if (op == Where)
    return std::max(operands[1].type(), operands[2].type());
  return std::max({NumberType::Int, operands.front().type(), operands.back().type()});
}

/// Python's, from loosest to tightest.
int precedence(const ShapeExpr& expr) {
  const ShapeOp op = expr.op();
  if (op == Where || op == Or || op == And || op == Not)
    return op == Where ? 0 : op == Or ? 1 : op == And ? 2 : 3;
  if (op >= Eq && op <= Ge)
    return 4;
  if (op >= Add && op <= Mod)
    return op <= Sub ? 5 : 6;
  if (op == Neg || (op == Literal && expr.value().text().starts_with('-')))
    return 7;
  return op == Pow ? 8 : 9;
}

bool needs_parentheses(const ShapeExpr& parent, std::size_t position) {
  if (info(parent.op()).is_function())
    return false;
  const int outer = precedence(parent);
  const int inner = precedence(parent.operands()[position]);
  const bool groups_left =
      parent.op() == And || parent.op() == Or || (parent.op() >= Add && parent.op() <= Mod);
  return inner < outer || (inner == outer && !(groups_left && position == 0));
}

} // namespace

ShapeExpr::ShapeExpr(Node node) {
  node.hash = std::size_t(node.op);
  boost::hash_combine(node.hash, node.value.hash());
  boost::hash_combine(node.hash, std::hash<Source>()(node.source));
  for (const ShapeExpr& operand : node.operands) {
    node.depth = std::max(node.depth, operand.node_->depth + 1);
    node.size += operand.node_->size;
    boost::hash_combine(node.hash, operand.hash());
  }
  if (node.depth > kMaxDepth || node.size > kMaxNodes)
    throw Error(fmt::format("a shape expression may nest {} deep and have {} terms, but this one "
                            "nests {} deep and has {}",
                            kMaxDepth, kMaxNodes, node.depth, node.size));
  node_ = std::make_shared<const Node>(std::move(node));
}

ShapeExpr::ShapeExpr(const Source& source, NumberType type)
    : ShapeExpr(Node{.op = Read, .type = type, .source = source}) {}

ShapeExpr ShapeExpr::literal(Constant value) {
  const NumberType type = value.get_if<double>() ? NumberType::Float
                          : value.get_if<bool>() ? NumberType::Bool
                                                 : NumberType::Int;
  return ShapeExpr(Node{.op = Literal, .type = type, .value = std::move(value)});
}

ShapeExpr ShapeExpr::apply(ShapeOp op, std::vector<ShapeExpr> operands) {
  if (operands.empty() || operands.size() != info(op).arity)
    throw Error(fmt::format("{} cannot be applied to {} operands", info(op).name, operands.size()));
  const NumberType type = result_type(op, operands);
  return ShapeExpr(Node{op, type, std::move(operands)});
}

ShapeOp ShapeExpr::op() const { return node_->op; }
NumberType ShapeExpr::type() const { return node_->type; }
std::span<const ShapeExpr> ShapeExpr::operands() const { return node_->operands; }
const Constant& ShapeExpr::value() const { return node_->value; }
const Source& ShapeExpr::source() const { return node_->source; }
std::size_t ShapeExpr::hash() const { return node_->hash; }

void ShapeExpr::collect_sources(Sources& out) const {
  if (op() == Read)
    out.push_back(source());
  for (const ShapeExpr& operand : operands())
    operand.collect_sources(out);
}

std::string ShapeExpr::text() const {
  if (operands().empty())
    return op() == Literal ? value().text() : source().name();
  std::array<std::string, 3> parts;
  for (std::size_t i = 0; i < operands().size(); ++i) {
    parts[i] = operands()[i].text();
    if (needs_parentheses(*this, i))
      parts[i] = "(" + parts[i] + ")";
  }
  return fmt::format(fmt::runtime(info(op()).pattern), parts[0], parts[1], parts[2]);
}

bool ShapeExpr::same_as(const ShapeExpr& other) const {
  return hash() == other.hash() && op() == other.op() && type() == other.type() &&
         value() == other.value() && source() == other.source() &&
         std::ranges::equal(operands(), other.operands(), &ShapeExpr::same_as);
}

} // namespace guardjit
