#include "trace.h"

#include <strings.h>

namespace guardjit::c {
namespace {

ShapeOp shape_op_named(const char* name, std::size_t arity) {
  need(name, "the operator");
#define OP(op, count, pattern)                                                                     \
  if (arity == (count) && strcasecmp(name, #op) == 0)                                              \
    return ShapeOp::op;
  GUARDJIT_SHAPE_OPS(OP)
#undef OP
  throw BadArgument("no operator '" + std::string(name) + "' takes " + std::to_string(arity) +
                    (arity == 1 ? " operand" : " operands"));
}

NumberType number_type(gj_kind kind) {
  if (kind != GJ_BOOL && kind != GJ_INT && kind != GJ_FLOAT)
    throw BadArgument("an expression takes only GJ_BOOL, GJ_INT and GJ_FLOAT");
  return kind == GJ_BOOL ? NumberType::Bool : kind == GJ_INT ? NumberType::Int : NumberType::Float;
}

template <class Make>
const gj_expr* new_expr(gj_trace* trace, Make make) {
  return result_on(trace, [&] {
    return reinterpret_cast<const gj_expr*>(&trace->expressions.emplace_back(make()));
  });
}

const gj_expr* apply(gj_trace* trace, const char* op, std::initializer_list<const gj_expr*> given) {
  return new_expr(trace, [&] {
    std::vector<ShapeExpr> operands;
    for (const gj_expr* operand : given)
      operands.push_back(expr_at(operand));
    return ShapeExpr::apply(shape_op_named(op, given.size()), std::move(operands));
  });
}

} // namespace

extern "C" {

const gj_expr* gj_expr_constant(gj_trace* trace, gj_constant number) {
  return new_expr(trace, [&] {
    const NumberType type = number_type(number.kind);
    return type == NumberType::Bool  ? ShapeExpr(number.as.integer != 0)
           : type == NumberType::Int ? ShapeExpr(number.as.integer)
                                     : ShapeExpr(number.as.number);
  });
}

const gj_expr* gj_expr_read(gj_trace* trace, const gj_source* source, gj_kind type) {
  return new_expr(trace, [&] { return ShapeExpr(source_at(source), number_type(type)); });
}

const gj_expr* gj_expr1(gj_trace* trace, const char* op, const gj_expr* a) {
  return apply(trace, op, {a});
}

const gj_expr* gj_expr2(gj_trace* trace, const char* op, const gj_expr* a, const gj_expr* b) {
  return apply(trace, op, {a, b});
}

const gj_expr* gj_expr3(gj_trace* trace, const char* op, const gj_expr* a, const gj_expr* b,
                        const gj_expr* c) {
  return apply(trace, op, {a, b, c});
}

} // extern "C"
} // namespace guardjit::c
