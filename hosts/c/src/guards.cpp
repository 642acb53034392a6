#include "trace.h"

namespace guardjit::c {
namespace {

Predicate predicate_from(const gj_guard& guard, gj_trace& trace) {
  const Constant value = constant_from(guard.value, trace);
  Sources others;
  for (const gj_source* other : need_array(guard.others, guard.other_count, "the guard's others"))
    others.push_back(source_at(other));
  const auto name = [&] { return std::string(need_text(guard.name, "the guard's name")); };

  switch (guard.predicate) {
  case GJ_TYPE_IS:
    return TypeIs{value};
  case GJ_ID_IS:
    return IdIs{value};
  case GJ_EQUALS:
    return Equals{value};
  case GJ_STATE_IS:
    return StateIs{value};
  case GJ_LENGTH_IS:
    if (guard.value.kind != GJ_INT)
      throw BadArgument("GJ_LENGTH_IS takes an integer");
    return LengthIs{guard.value.as.integer};
  case GJ_IS_NONE:
    return IsNone{!guard.negated};
  case GJ_IS_ALIVE:
    return IsAlive{};
  case GJ_HAS_ATTR:
    return HasAttr{name(), !guard.negated};
  case GJ_HAS_KEY:
    return HasKey{value, !guard.negated};
  case GJ_NO_ALIASING:
    return NoAliasing{others};
  case GJ_DUPLICATE_INPUTS:
    if (others.size() != 1)
      throw BadArgument("GJ_DUPLICATE_INPUTS takes one other source");
    return DuplicateInputs{others[0]};
  case GJ_HOST_CHECK:
    return HostCheck{name(), value, others};
  default:
    throw BadArgument("the guard's predicate is unknown");
  }
}

/// Ignoring a field would check something else than the caller meant, as with a negated GJ_EQUALS.
void refuse_unused_fields(const gj_guard& given, const Guard& guard) {
  const GuardView kept(guard);
  if (given.value.kind != kept.value.kind || given.negated != kept.negated ||
      bool(given.name) != bool(kept.name) || given.other_count != kept.other_count)
    throw BadArgument("a field is set that the guard " + guard.text() + " does not take");
}

void install(Guard guard, gj_trace& trace) {
  guard.set_user_stack(trace.location);
  trace.guards.add(std::move(guard), {});
}

} // namespace

GuardView::GuardView(const Guard& guard) : gj_guard{} {
  source = handle_of(guard.source());
  const auto with = [&](gj_predicate kind, const Constant& constant = {}, bool holds = true) {
    predicate = kind;
    value = view_of(constant);
    negated = !holds;
  };
  std::visit(Overloaded{
                 [&](const TypeIs& p) { with(GJ_TYPE_IS, p.type); },
                 [&](const IdIs& p) { with(GJ_ID_IS, p.object); },
                 [&](const Equals& p) { with(GJ_EQUALS, p.value); },
                 [&](const StateIs& p) { with(GJ_STATE_IS, p.value); },
                 [&](const LengthIs& p) { with(GJ_LENGTH_IS, p.length); },
                 [&](const IsNone& p) { with(GJ_IS_NONE, {}, p.none); },
                 [&](const IsAlive&) { with(GJ_IS_ALIVE); },
                 [&](const HasAttr& p) {
                   with(GJ_HAS_ATTR, {}, p.present);
                   name = p.name.c_str();
                 },
                 [&](const HasKey& p) { with(GJ_HAS_KEY, p.key, p.present); },
                 [&](const NoAliasing& p) {
                   with(GJ_NO_ALIASING);
                   list({p.others.data(), p.others.size()});
                 },
                 [&](const DuplicateInputs& p) {
                   with(GJ_DUPLICATE_INPUTS);
                   list({&p.other, 1});
                 },
                 [&](const HostCheck& p) {
                   with(GJ_HOST_CHECK, p.argument);
                   name = p.name.c_str();
                   list({p.others.data(), p.others.size()});
                 },
                 [](const AnyOf<KeysAre, TensorMatch, ShapeGuard, StorageOverlap> auto&) {
                   throw Error("C has no form of this guard");
                 },
             },
             guard.predicate());
}

void GuardView::list(std::span<const Source> sources) {
  for (const Source& each : sources)
    handles_.push_back(handle_of(each));
  others = handles_.data();
  other_count = handles_.size();
}

extern "C" {

gj_status gj_trace_guard(gj_trace* trace, const gj_guard* guard) {
  return status_on(trace, [&] {
    const Source& source = source_at(need(guard, "the guard").source, "the guard's source");
    Guard made(source, predicate_from(*guard, *trace));
    refuse_unused_fields(*guard, made);
    install(std::move(made), *trace);
  });
}

gj_status gj_trace_shape_guard(gj_trace* trace, const gj_expr* condition) {
  return status_on(trace, [&] { install(expr_at(condition), *trace); });
}

gj_status gj_trace_locate(gj_trace* trace, const char* file, uint32_t line, const char* function) {
  return status_on(trace, [&] {
    trace->location = {{std::string(need_text(file, "the file")), line, function ? function : ""}};
  });
}

} // extern "C"
} // namespace guardjit::c
