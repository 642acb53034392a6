#pragma once

#include <guardjit/encoding.h>

#include <bit>
#include <cmath>
#include <limits>
#include <map>

// Guards with every kind of predicate, step, constant and shape op, for the tests and the fuzzer of
// their encoding.

namespace guardjit::testing {

struct NamedObject final : HostObject {
  explicit NamedObject(std::string_view name) : name(name) {}
  std::string text() const override { return name; }
  std::string name;
};

/// Gives one object for each name.
class NamedObjects {
public:
  Constant operator[](std::string_view name) {
    return objects_.try_emplace(std::string(name), std::make_shared<NamedObject>(name))
        .first->second;
  }
  Result<std::vector<Guard>> decode(std::string_view bytes) {
    return guardjit::decode(bytes, [this](std::string_view name) { return (*this)[name]; });
  }
  static Result<std::string> encode(std::span<const Guard> guards) {
    return guardjit::encode(guards, &Constant::text);
  }

private:
  std::map<std::string, Constant> objects_;
};

#define OP(name, arity, pattern) arity,
inline constexpr std::size_t kShapeArities[] = {GUARDJIT_SHAPE_OPS(OP)};
#undef OP

inline Constant::List sample_constants(NamedObjects& objects) {
  using Int = std::numeric_limits<std::int64_t>;
  using List = Constant::List;
  const double odd_nan = std::bit_cast<double>(0xfff8000000000123);
  return {{},
          true,
          false,
          0,
          1,
          -1,
          64,
          Int::min(),
          Int::max(),
          0.0,
          -0.0,
          1.0,
          HUGE_VAL,
          odd_nan,
          "",
          std::string("a\0\xff", 3),
          List(),
          List{1, List{"x", objects["f"]}},
          objects["f"],
          objects["g"]};
}

inline std::vector<Guard> sample_guards(NamedObjects& objects) {
  const Source x = Source::local("x"), y = Source::global("y"), z = x.item(y.attr("key"));
  constexpr std::nullopt_t kAny = std::nullopt;
  std::vector<Guard> guards = {
      {x, TypeIs{"int"}},
      {x, IdIs{objects["f"]}},
      {x, IsNone{true}},
      {x, IsNone{false}},
      {x, IsAlive{}},
      {x, LengthIs{300}},
      {Source::state("grad"), StateIs{true}},
      {x, HasAttr{"w", false}},
      {x, HasKey{"k", true}},
      {x, KeysAre{{1, "two"}}},
      {x, TensorMatch{-7, 3, ~0ULL, {2, kAny, 0}, {kAny, -1, 1}, "extra"}},
      {x, TensorMatch{}},
      ShapeGuard{ShapeExpr(x, NumberType::Float) < 0.5 && ShapeExpr(y, NumberType::Bool), true},
      {x, NoAliasing{{y, z}}},
      StorageOverlap{{x, y}, {z}},
      {x, HostCheck{"check", objects["g"], {z, z}}},
      {x, DuplicateInputs{z}},
  };
  for (const Constant& constant : sample_constants(objects))
    guards.emplace_back(x.item(constant), Equals{constant});
  for (int access = int(Access::Attr); access <= int(Access::Retag); ++access)
    guards.emplace_back(y.step(Access(access), access, 0xffff), IsAlive{});
  for (int kind = 0; kind <= int(SourceKind::TempLocal); ++kind)
    guards.emplace_back(Source::root(SourceKind(kind), "r").retag(SourceKind::Local), IsAlive{});
  for (std::size_t op = 0; op < std::size(kShapeArities); ++op) {
    const std::vector<ShapeExpr> operands = {x.size(0), -3, true};
    if (const auto arity = std::ptrdiff_t(kShapeArities[op]))
      guards.emplace_back(
          ShapeExpr::apply(ShapeOp(op), {operands.begin(), operands.begin() + arity}));
  }
  return guards;
}

} // namespace guardjit::testing
