#include "naive.h"

#include <guardjit/native/predicates.h>

#include <cmath>
#include <set>

namespace guardjit::native::naive {
namespace {

using Wide = __int128;
using Found = std::optional<Value>;

/// What Python raises. A guard that meets it fails.
struct Raised {};

void need(bool condition) {
  if (!condition)
    throw Raised();
}

Value of_kind(const Value& value, Kind kind) {
  need(value.kind() == kind);
  return value;
}

template <class T>
T at(std::span<const T> items, std::int64_t index) {
  need(index >= -std::ssize(items) && index < std::ssize(items));
  return items[index < 0 ? index + std::ssize(items) : index];
}

bool equal(const Value& value, const Constant& constant) {
  const auto* list = constant.get_if<Constant::List>();
  if (list)
    return value.kind() == Kind::List && std::ranges::equal(value.items(), *list, equal);
  return value.kind() <= Kind::Str && value.to_constant() == constant;
}

Found in_dict(const Value& dict, const Constant& key) {
  for (std::size_t i = 0; i < of_kind(dict, Kind::Dict).size(); ++i)
    if (equal(dict.keys()[i], key))
      return dict.items()[i];
  return {};
}

Found attribute(const Value& object, const std::string& name) {
  for (std::size_t i = 0; object.get_class() && i < object.get_class()->attributes().size(); ++i)
    if (object.get_class()->attributes()[i] == name && object.slot(i))
      return *object.slot(i);
  return {};
}

Value present(const Found& found) {
  need(found.has_value());
  return *found;
}

Value item(const Value& base, const Value& key) {
  if (base.kind() == Kind::List)
    return at(base.items(), of_kind(key, Kind::Int).as_int());
  need(key.kind() <= Kind::Str);
  return present(in_dict(base, key.to_constant()));
}

Value get(const Source& source, const Roots& roots) {
  if (!source.base())
    return roots.at(source.name());
  Value base = get(source.base(), roots);
  const Value key =
      source.key_source() ? get(source.key_source(), roots) : Value::from_constant(source.key());
  const auto view = [&]() -> const TensorView& {
    need(base.kind() == Kind::Tensor);
    return base.as_tensor();
  };
  switch (source.access()) {
  case Access::Attr:
    return present(attribute(base, key.as_string()));
  case Access::Item:
    return item(base, key);
  case Access::KeyAt:
    return at(of_kind(base, Kind::Dict).keys(), key.as_int());
  case Access::ValueAt:
    return at(of_kind(base, Kind::Dict).items(), key.as_int());
  case Access::Call:
    return of_kind(base, Kind::Weak).referent();
  case Access::Size:
    return at<std::int64_t>({view().sizes.data(), view().rank}, key.as_int());
  case Access::Stride:
    return at<std::int64_t>({view().strides.data(), view().rank}, key.as_int());
  case Access::StorageOffset:
    return view().offset;
  default:
    // Retag changes nothing, and a guard on type(b) is given b.
    return base;
  }
}

// Shape expressions

bool is_float(const Value& x) { return x.kind() == Kind::Float; }
Wide whole(const Value& x) { return x.kind() == Kind::Bool ? x.as_bool() : x.as_int(); }
double real(const Value& x) { return is_float(x) ? x.as_float() : double(whole(x)); }
bool truth(const Value& x) { return real(x) != 0; }

Value narrow(Wide x) {
  need(x >= INT64_MIN && x <= INT64_MAX);
  return std::int64_t(x);
}

/// Where Python would keep an integer exact beside a float, ours must fit in the mantissa.
double exact(const Value& x) {
  need(is_float(x) || (whole(x) >= -(Wide(1) << 53) && whole(x) <= Wide(1) << 53));
  return real(x);
}

Value to_int(const Value& x, double (*rounding)(double)) {
  if (!is_float(x))
    return narrow(whole(x));
  need(std::abs(real(x)) < 1e30);
  return narrow(Wide(rounding(real(x))));
}

std::partial_ordering compare(const Value& a, const Value& b) {
  if (is_float(a) || is_float(b))
    return exact(a) <=> exact(b);
  return whole(a) <=> whole(b);
}

Value on_ints(ShapeOp op, Wide a, Wide b) {
  if (op == ShapeOp::Pow) {
    need(b >= 0);
    Wide power = 1;
    // Past 64 only the parity matters: any base but 0, 1 and -1 has overflowed.
    for (Wide i = std::min(b, 64 + b % 2); i > 0; --i)
      power = narrow(power * a).as_int();
    return narrow(power);
  }
  need(b != 0);
  const Wide remainder = (a % b + b) % b;
  return narrow(op == ShapeOp::Mod ? remainder : (a - remainder) / b);
}

/// As in CPython's floatobject.c.
Value on_floats(ShapeOp op, double a, double b) {
  if (op == ShapeOp::Pow) {
    // Division by zero, a complex result and overflow all leave the finite numbers.
    need(!std::isfinite(a) || !std::isfinite(b) || std::isfinite(std::pow(a, b)));
    return std::pow(a, b);
  }
  need(b != 0);
  const double rest = std::fmod(a, b);
  const bool adjust = rest != 0 && (b < 0) != (rest < 0);
  if (op == ShapeOp::Mod)
    return adjust ? rest + b : rest == 0 ? std::copysign(0.0, b) : rest;
  const double quotient = (a - rest) / b - adjust;
  if (quotient == 0)
    return std::copysign(0.0, a / b);
  return std::floor(quotient) + (quotient - std::floor(quotient) > 0.5);
}

Value compute(const ShapeExpr& expr, const Roots& roots) {
  using enum ShapeOp;
  const auto operand = [&](int i) { return compute(expr.operands()[i], roots); };
  const auto chosen = [&](const Value& x) {
    return expr.type() == NumberType::Float ? Value(exact(x)) : x;
  };
  const ShapeOp op = expr.op();
  if (op == Literal)
    return Value::from_constant(expr.value());
  if (op == Read)
    return get(expr.source(), roots);
  const Value a = operand(0);
  if (op == And || op == Or)
    return truth(a) == (op == Or) ? truth(a) : truth(operand(1));
  if (op == Where)
    return chosen(operand(truth(a) ? 1 : 2));

  const Value b = expr.operands().size() == 2 ? operand(1) : a;
  const bool floats = is_float(a) || is_float(b);
  // clang-format off
  switch (op) {
  case Neg: return floats ? -real(a) : narrow(-whole(a));
  case Not: return !truth(a);
  case Abs: return floats ? std::abs(real(a)) : narrow(std::max(whole(a), -whole(a)));
  case ToFloat: return real(a);
  case Floor: return to_int(a, std::floor);
  case Ceil: return to_int(a, std::ceil);
  case Trunc: return to_int(a, std::trunc);
  case Round: return to_int(a, std::nearbyint);
  case Sqrt: return need(!(real(a) < 0)), std::sqrt(real(a));
  case Add: return floats ? real(a) + real(b) : narrow(whole(a) + whole(b));
  case Sub: return floats ? real(a) - real(b) : narrow(whole(a) - whole(b));
  case Mul: return floats ? real(a) * real(b) : narrow(whole(a) * whole(b));
  case Div: return need(truth(b)), floats ? real(a) / real(b) : exact(a) / exact(b);
  case Min: return chosen(std::is_lt(compare(b, a)) ? b : a);
  case Max: return chosen(std::is_gt(compare(b, a)) ? b : a);
  case Eq: return std::is_eq(compare(a, b));
  case Ne: return std::is_neq(compare(a, b));
  case Lt: return std::is_lt(compare(a, b));
  case Le: return std::is_lteq(compare(a, b));
  case Gt: return std::is_gt(compare(a, b));
  case Ge: return std::is_gteq(compare(a, b));
  default: return floats ? on_floats(op, real(a), real(b)) : on_ints(op, whole(a), whole(b));
  }
  // clang-format on
}

/// Even a read that a short circuit skips must find its type.
void check_reads(const ShapeExpr& expr, const Roots& roots) {
  constexpr Kind kKinds[] = {Kind::Bool, Kind::Int, Kind::Float};
  if (expr.op() == ShapeOp::Read)
    of_kind(get(expr.source(), roots), kKinds[int(expr.type())]);
  for (const ShapeExpr& operand : expr.operands())
    check_reads(operand, roots);
}

// Predicates

bool has_type(const Value& value, const Constant& type) {
  if (const auto* exact = type.get_if<Class>())
    return value.get_class() == exact;
  return type == (value.get_class() ? value.get_class()->name() : to_string(value.kind()));
}

std::uint64_t id(const Value& value) {
  need(value.has_identity());
  return value.id();
}

bool matches(const TensorView& view, const TensorMatch& match) {
  const auto fits = [](const TensorMatch::Dims& wanted, const auto& found) {
    return std::equal(wanted.begin(), wanted.end(), found.begin(),
                      [](auto dim, auto number) { return !dim || *dim == number; });
  };
  return int(view.dtype) == match.dtype && view.device == match.device &&
         view.flags == match.flags && view.rank == match.sizes.size() &&
         fits(match.sizes, view.sizes) && fits(match.strides, view.strides);
}

/// Every byte from the view's lowest to its highest, by visiting each element. Int8 or Int16 only.
std::set<std::intptr_t> bytes_spanned(const TensorView& view) {
  std::set<std::int64_t> offsets = {view.offset};
  for (std::size_t dim = 0; dim < view.rank; ++dim)
    for (const std::int64_t offset : std::exchange(offsets, {}))
      for (std::int64_t i = 0; i < view.sizes[dim]; ++i)
        offsets.insert(offset + i * view.strides[dim]);
  std::set<std::intptr_t> bytes;
  const int width = view.dtype == DType::Int8 ? 1 : 2;
  if (!offsets.empty())
    for (auto byte = *offsets.begin() * width; byte < (*offsets.rbegin() + 1) * width; ++byte)
      bytes.insert(std::intptr_t(view.storage) + byte);
  return bytes;
}

bool overlap_holds(const StorageOverlap& overlap, const Roots& roots) {
  std::vector<std::set<std::intptr_t>> spans;
  std::map<std::intptr_t, int> users;
  for (const Sources& group : {overlap.overlapping, overlap.disjoint})
    for (const Source& source : group)
      for (const auto byte :
           spans.emplace_back(bytes_spanned(of_kind(get(source, roots), Kind::Tensor).as_tensor())))
        ++users[byte];
  for (std::size_t i = 0; i < spans.size(); ++i)
    if (std::ranges::any_of(spans[i], [&](auto byte) { return users[byte] > 1; }) !=
        (i < overlap.overlapping.size()))
      return false;
  return true;
}

bool test(const Guard& guard, const Roots& roots) {
  const auto value = [&] { return get(guard.source(), roots); };
  const bool on_type = guard.source().access() == Access::TypeOf;
  const auto sized = [](const Value& v) {
    need(v.kind() == Kind::Str || v.kind() == Kind::List || v.kind() == Kind::Dict);
    return v;
  };
  const Overloaded cases = {
      [&](const TypeIs& p) { return has_type(value(), p.type); },
      [&](const IdIs& p) {
        return on_type ? has_type(value(), p.object)
                       : id(value()) == p.object.get_if<detail::ValueIdentity>()->id;
      },
      [&](const IsNone& p) { return (value().kind() == Kind::None) == p.none; },
      [&](const IsAlive&) { return of_kind(value(), Kind::Weak).referent().kind() != Kind::None; },
      [&](const LengthIs& p) { return std::ssize(sized(value())) == p.length; },
      [&](const Equals& p) { return equal(value(), p.value); },
      [&](const StateIs& p) { return equal(value(), p.value); },
      [&](const HasAttr& p) { return attribute(value(), p.name).has_value() == p.present; },
      [&](const HasKey& p) { return in_dict(value(), p.key).has_value() == p.present; },
      [&](const KeysAre& p) {
        return std::ranges::equal(of_kind(value(), Kind::Dict).keys(), p.keys, equal);
      },
      [&](const TensorMatch& p) { return matches(of_kind(value(), Kind::Tensor).as_tensor(), p); },
      [&](const ShapeGuard& p) { return truth(present(evaluate(p.expr, roots))); },
      [&](const NoAliasing& p) {
        std::set<std::uint64_t> ids = {id(value())};
        for (const Source& other : p.others)
          ids.insert(id(get(other, roots)));
        return ids.size() == p.others.size() + 1;
      },
      [&](const StorageOverlap& p) { return overlap_holds(p, roots); },
      [&](const HostCheck& p) {
        return is_no_longer(sized(value()), sized(get(p.others[0], roots)));
      },
      [&](const DuplicateInputs& p) { return id(value()) == id(get(p.other, roots)); },
  };
  return std::visit(cases, guard.predicate());
}

template <class Body>
auto unless_raised(Body body) -> decltype(body()) {
  try {
    return body();
  } catch (const Raised&) {
    return {};
  }
}

} // namespace

Found evaluate(const ShapeExpr& expr, const Roots& roots) {
  return unless_raised([&] {
    check_reads(expr, roots);
    return Found(compute(expr, roots));
  });
}

bool holds(const Guard& guard, const Roots& roots) {
  return unless_raised([&] { return test(guard, roots); });
}

} // namespace guardjit::native::naive
