#include "builder.h"

#include "declarations.h"
#include "trace.h"
#include "watches.h"

#include <guardjit/context/call_context.h>

#include <algorithm>

namespace guardjit::c {
namespace {

/// Each builder numbers its values in a range of its own, which never includes zero.
std::uint64_t new_id_range() {
  static constinit std::atomic<std::uint64_t> builders = 0;
  return (builders++ << 32) + 1;
}

/// The verifier judges the operands later. This refuses the ops that need more than those.
ir::Op op_named(const char* name, ir::Effect effect, ir::Immediate immediate) {
  const auto* op = std::ranges::find(ir::kOps, need_text(name, "the op"), &ir::OpInfo::text);
  if (op == std::end(ir::kOps) || op->signature.effect != effect || op->immediate != immediate)
    throw BadArgument("'" + std::string(name) + "' is not " +
                      (effect == ir::Effect::Reads ? "a load" : "an op on values"));
  return ir::Op(op - ir::kOps);
}

template <class Emit>
gj_value value_from(gj_builder* out, Emit emit) {
  return result_on(out, [&] { return out->name(emit(out->builder)); });
}

std::array<ir::Operand, 3> operands_of(const gj_builder& out, std::span<const gj_value> values,
                                       ir::Operand rest = {}) {
  std::array operands = {rest, rest, rest};
  if (values.size() > operands.size())
    throw BadArgument("a function takes at most three arguments");
  std::ranges::transform(values, operands.begin(), [&](gj_value value) { return out[value]; });
  return operands;
}

gj_value compute(gj_builder* out, const char* op, std::initializer_list<gj_value> values) {
  return value_from(out, [&](ir::Builder& builder) {
    const auto [a, b, c] = operands_of(*out, values);
    return builder.emit(op_named(op, ir::Effect::Pure, ir::Immediate::None), a, b, c);
  });
}

ir::Operand root(ir::Builder& builder, std::size_t index) {
  if (index >= CallContext::get().roots.size())
    throw BadArgument("the call has no root " + std::to_string(index));
  return builder.root(index);
}

} // namespace

extern "C" {

const uint64_t* gj_current_roots(gj_builder* out, size_t* count) {
  if (count)
    *count = 0;
  return result_on(out, [&] {
    const auto roots = CallContext::get().roots;
    if (count)
      *count = roots.size();
    return roots.data();
  });
}

gj_value gj_root(gj_builder* out, size_t index) {
  return value_from(out, [&](ir::Builder& builder) { return root(builder, index); });
}

gj_value gj_root_bits(gj_builder* out, size_t index) {
  return value_from(out, [&](ir::Builder& builder) {
    const ir::Operand null = builder.constant(0);
    return builder.emit(ir::Op::Distance, null, root(builder, index));
  });
}

gj_value gj_literal(gj_builder* out, int64_t value) {
  return value_from(out, [&](ir::Builder& builder) { return builder.literal(value); });
}

gj_value gj_word(gj_builder* out, uint64_t bits) {
  return value_from(out, [&](ir::Builder& builder) { return builder.constant(bits); });
}

gj_value gj_load_reference(gj_builder* out, uint64_t word) {
  return value_from(out, [&](ir::Builder& builder) {
    return CallContext::get().references->load(word, builder);
  });
}

gj_value gj_load(gj_builder* out, const char* op, gj_value address, int64_t offset) {
  return value_from(out, [&](ir::Builder& builder) {
    return builder.load(op_named(op, ir::Effect::Reads, ir::Immediate::Offset), (*out)[address],
                        offset);
  });
}

gj_value gj_op1(gj_builder* out, const char* op, gj_value a) { return compute(out, op, {a}); }

gj_value gj_op2(gj_builder* out, const char* op, gj_value a, gj_value b) {
  return compute(out, op, {a, b});
}

gj_value gj_op3(gj_builder* out, const char* op, gj_value a, gj_value b, gj_value c) {
  return compute(out, op, {a, b, c});
}

gj_value gj_call(gj_builder* out, const gj_function* function, const gj_value* arguments,
                 size_t count) {
  return value_from(out, [&](ir::Builder& builder) {
    const auto [a, b, c] =
        operands_of(*out, need_array(arguments, count, "the arguments"), builder.literal(0));
    return builder.call(declare(need(function, "the function")), a, b, c);
  });
}

gj_value gj_watched(gj_builder* out, gj_value address) {
  return value_from(out, [&](ir::Builder& builder) { return watched((*out)[address], builder); });
}

gj_status gj_blame(gj_builder* out, const gj_source* source) {
  return status_on(out, [&] { out->builder.blame(source_at(source)); });
}

gj_status gj_expect(gj_builder* out, gj_value found, gj_value expected, const gj_aspect* aspect) {
  return status_on(out,
                   [&] { out->builder.expect((*out)[found], (*out)[expected], declare(aspect)); });
}

gj_status gj_require(gj_builder* out, gj_value word, const gj_aspect* aspect) {
  return status_on(out, [&] { out->builder.require((*out)[word], declare(aspect)); });
}

gj_status gj_require_distinct(gj_builder* out, const gj_value* addresses, size_t count) {
  return status_on(out, [&] {
    std::vector<ir::Operand> operands;
    for (const gj_value address : need_array(addresses, count, "the addresses"))
      operands.push_back((*out)[address]);
    require_distinct(operands, out->builder);
  });
}

gj_status gj_always_true(gj_builder* out) {
  return status_on(out, [&] { out->builder.always_true(); });
}

gj_value gj_refuse(gj_builder* out, const char* why) {
  status_on(out, [&] { throw Error(why ? why : "the host refuses it"); });
  return {};
}

} // extern "C"
} // namespace guardjit::c

gj_builder::gj_builder(guardjit::ir::Builder& builder)
    : builder(builder), first_id_(guardjit::c::new_id_range()) {}

gj_value gj_builder::name(guardjit::ir::Operand operand) {
  operands_.push_back(operand);
  return {first_id_ + operands_.size() - 1};
}

guardjit::ir::Operand gj_builder::operator[](gj_value value) const {
  if (value.id - first_id_ >= operands_.size())
    throw guardjit::c::BadArgument("a value is not from this builder");
  return operands_[value.id - first_id_];
}
