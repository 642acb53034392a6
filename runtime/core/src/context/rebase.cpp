#include <guardjit/context/rebase.h>

#include <algorithm>

namespace guardjit {

std::optional<Rebase> Rebase::between(std::span<const Source> before, std::span<const Source> now,
                                      std::span<const Source> captures) {
  if (before.size() != now.size())
    return std::nullopt;
  Rebase rebase;
  // A capture is an argument that never changes.
  for (const Source& capture : captures)
    rebase.arguments_.emplace(capture, capture);
  for (std::size_t i = 0; i < before.size(); ++i)
    if (before[i] && rebase.arguments_.emplace(before[i], now[i]).first->second != now[i])
      return std::nullopt;

  for (const auto& [from, to] : rebase.arguments_) {
    bool is_inside_another = false;
    for (const Source* base = &from.base(); *base; base = &base->base())
      is_inside_another |= rebase.arguments_.contains(*base);
    if (is_inside_another && rebase.through_parts(from) != to)
      return std::nullopt;
  }
  return rebase;
}

Source Rebase::operator()(const Source& source) const {
  const auto found = arguments_.find(source);
  return found != arguments_.end() ? found->second : through_parts(source);
}

Source Rebase::through_parts(const Source& source) const {
  if (!source || !source.base())
    return source;
  const Source base = (*this)(source.base());
  const Source key = (*this)(source.key_source());
  if (base == source.base() && key == source.key_source())
    return source;
  if (!base || (source.key_source() && !key))
    return {};
  return source.step_from(base, key);
}

ShapeExpr Rebase::move(const ShapeExpr& expr) const {
  if (expr.op() == ShapeOp::Read)
    return {(*this)(expr.source()), expr.type()};
  std::vector<ShapeExpr> operands;
  for (const ShapeExpr& operand : expr.operands())
    operands.push_back(move(operand));
  return operands.empty() ? expr : ShapeExpr::apply(expr.op(), std::move(operands));
}

std::optional<Guard> Rebase::operator()(const Guard& guard) const {
  if (!std::ranges::all_of(guard.sources(), [&](const Source& s) { return bool((*this)(s)); }))
    return std::nullopt;
  const auto move_all = [&](Sources& sources) {
    for (Source& source : sources)
      source = (*this)(source);
  };
  Predicate predicate = guard.predicate();
  std::visit(Overloaded{
                 [&](ShapeGuard& p) { p.expr = move(p.expr); },
                 [&](NoAliasing& p) { move_all(p.others); },
                 [&](HostCheck& p) { move_all(p.others); },
                 [&](DuplicateInputs& p) { p.other = (*this)(p.other); },
                 [&](StorageOverlap& p) {
                   move_all(p.overlapping);
                   move_all(p.disjoint);
                 },
                 [](Unary auto&) {},
             },
             predicate);
  Source source = (*this)(guard.source());
  if (!Guard::validate(source, predicate))
    return std::nullopt;
  Guard moved(std::move(source), std::move(predicate), guard.user_stack());
  moved.set_framework_stack(guard.framework_stack());
  return moved;
}

} // namespace guardjit
