#pragma once

#include "naive.h"

#include <guardjit/native/predicates.h>

#include <cmath>
#include <random>

namespace guardjit::native {

/// Makes values and guards. It draws on the raw engine, so a seed means the same everywhere.
class Random {
public:
  struct Reached {
    Source source;
    Value value;
  };

  explicit Random(std::uint64_t seed) : engine_(seed) {}

  std::size_t below(std::size_t bound) { return engine_() % bound; }
  int between(int low, int high) { return low + int(below(high - low + 1)); }
  bool one_in(std::size_t chances) { return below(chances) == 0; }
  template <class Range>
  auto pick(const Range& items) {
    return std::data(items)[below(std::size(items))];
  }

  Value number(NumberType type) {
    constexpr std::int64_t kExact = std::int64_t(1) << 53;
    constexpr std::int64_t kInts[] = {INT64_MIN, INT64_MIN + 1, INT64_MAX, 63,
                                      64,        INT32_MIN,     1LL << 32, 3037000500,
                                      kExact,    -kExact,       kExact + 1};
    constexpr double kFloats[] = {-0.0,     0.1,       std::numeric_limits<double>::quiet_NaN(),
                                  HUGE_VAL, -HUGE_VAL, 0x1p63,
                                  -0x1p63,  1e308,     5e-324,
                                  0x1p53};
    if (type == NumberType::Bool)
      return one_in(2);
    if (type == NumberType::Int)
      return one_in(4) ? pick(kInts) : between(-4, 4);
    return one_in(4) ? pick(kFloats) : between(-8, 8) / 2.0;
  }

  /// An expression over these reads.
  ShapeExpr shape(const std::vector<ShapeExpr>& reads, int depth) {
    static constexpr int kArity[] = {
#define OP(name, arity, pattern) arity,
        GUARDJIT_SHAPE_OPS(OP)
#undef OP
    };
    const std::size_t op = below(std::size(kArity));
    if (depth > 0 && kArity[op] > 0) {
      std::vector<ShapeExpr> operands;
      while (std::ssize(operands) < kArity[op])
        operands.push_back(shape(reads, depth - 1));
      return ShapeExpr::apply(ShapeOp(op), std::move(operands));
    }
    if (!reads.empty() && !one_in(4))
      return pick(reads);
    return one_in(3) ? ShapeExpr(number(NumberType::Float).as_float())
                     : ShapeExpr(number(NumberType::Int).as_int());
  }

  Value scalar() {
    constexpr const char* kStrings[] = {"", "a", "b", "a string that is longer than most"};
    const std::size_t kind = below(6);
    return kind < 3 ? number(NumberType(kind)) : kind == 3 ? Value() : Value(pick(kStrings));
  }

  /// Strong references to all that it makes go in `made`, so aliases and weak references occur.
  Value value(int depth, std::vector<Value>& made) {
    if (depth == 0 || one_in(6))
      return one_in(3) ? Value(tensor()) : scalar();
    if (!made.empty() && one_in(5))
      return one_in(2) ? pick(made) : Value::weak(one_in(4) ? Value::list() : pick(made));
    const std::size_t kind = below(3);
    Value result = kind == 0   ? Value::list()
                   : kind == 1 ? Value::dict()
                               : Value::object(pick(classes()));
    for (std::size_t i = below(5); i > 0; --i)
      insert(result, value(depth - 1, made));
    return made.emplace_back(result);
  }

  void insert(Value& container, const Value& item) {
    if (container.kind() == Kind::List)
      container.append(item);
    else if (container.kind() == Kind::Dict)
      container.set(scalar(), item);
    else
      container.set_attr(pick(container.get_class()->attributes()), item);
  }

  /// Small, and crowded into two storages so that many overlap.
  TensorView tensor() {
    TensorView view = {.rank = std::uint32_t(below(4))};
    for (int i = 0; i < 12; ++i)
      perturb(view);
    view.dtype = one_in(2) ? DType::Int8 : DType::Int16;
    return view;
  }

  void perturb(TensorView& view) {
    const std::size_t dim = below(3);
    // clang-format off
    switch (below(10)) {
    case 0: view.dtype = view.dtype == DType::Int8 ? DType::Int16 : DType::Int8; break;
    case 1: view.device = between(-1, 1); break;
    case 2: view.flags ^= std::uint64_t(1) << below(64); break;
    case 3: view.rank = std::uint32_t(below(4)); break;
    case 4: view.offset = between(0, 6); break;
    case 5: view.storage = reinterpret_cast<const void*>(below(2) << 20); break;
    case 6: view.strides[dim] = between(-2, 3); break;
    default: view.sizes[dim] = between(1, 3);
    }
    // clang-format on
  }

  /// Appends the value and all below it, each by one of the sources that reach it.
  void explore(const Source& source, const Value& value, std::vector<Reached>& out) {
    out.push_back({one_in(20) ? Source(source.retag(SourceKind::LocalFsdpModule)) : source, value});
    if (source.depth() > 5)
      return;
    if (value.kind() == Kind::Weak)
      explore(source.referent(), value.referent(), out);
    if (const Class* type = value.get_class())
      for (const std::string& name : type->attributes())
        if (const Value* attribute = value.find_attr(name))
          explore(source.attr(name), *attribute, out);
    if (value.kind() != Kind::List && value.kind() != Kind::Dict)
      return;
    for (std::int64_t i = 0; i < std::ssize(value); ++i) {
      const std::int64_t index = one_in(4) ? i - std::ssize(value) : i;
      const bool is_list = value.kind() == Kind::List;
      const Constant key = is_list ? index : value.keys()[i].to_constant();
      Source item = is_list || !one_in(3) ? source.item(key) : source.value_at(index);
      if (const Source holder = holder_of(key, out); holder && one_in(2))
        item = source.item(holder);
      if (!is_list && one_in(3))
        out.push_back({source.key_at(index), value.keys()[i]});
      explore(item, value.items()[i], out);
    }
  }

  /// Takes its expected values from what is reached where it can, so it often holds.
  std::optional<Guard> guard(const std::vector<Reached>& all) {
    const Reached subject = pick(all);
    const Source& source = subject.source;
    const Value& value = subject.value;
    const Kind kind = value.kind();
    const auto others = [&](std::size_t most, auto suits) {
      Sources chosen;
      const std::size_t wanted = 1 + below(most);
      for (std::size_t i = 0, start = below(all.size()); i < all.size(); ++i)
        if (const Reached& other = all[(start + i) % all.size()];
            chosen.size() < wanted && other.source != source && suits(other.value))
          chosen.push_back(other.source);
      return chosen;
    };
    const auto make = [](const Source& on, const Predicate& predicate) {
      return Guard::validate(on, predicate) ? std::optional(Guard(on, predicate)) : std::nullopt;
    };
    const auto with_other = [&](auto suits, auto predicate) {
      const Sources other = others(1, suits);
      return other.empty() ? std::nullopt : make(source, predicate(other[0]));
    };

    switch (below(18)) {
    case 0:
    case 1:
      return make(source, value.get_class() && one_in(4) ? TypeIs{value.get_class()->name()}
                                                         : same_type(value));
    case 2:
      return value.has_identity() ? make(source, same_object(value))
                                  : make(source.type(), IdIs{same_type(value).type});
    case 3:
      return make(source, IsNone{kind == Kind::None});
    case 4:
      return make(source, IsAlive{});
    case 5:
      return make(source,
                  LengthIs{kind >= Kind::Str && kind <= Kind::Dict ? std::ssize(value) : 0});
    case 6:
      return make(source, Equals{snapshot(value)});
    case 7:
      return make(source, StateIs{snapshot(value)});
    case 8:
      return make(source, HasAttr{pick(pick(classes())->attributes()), one_in(2)});
    case 9:
      return make(source, HasKey{scalar().to_constant(), one_in(2)});
    case 10: {
      KeysAre keys;
      for (std::size_t i = 0; kind == Kind::Dict && i < value.size(); ++i)
        keys.keys.push_back(value.keys()[i].to_constant());
      return make(source, keys);
    }
    case 11:
      return make(source, pattern(kind == Kind::Tensor ? value.as_tensor() : tensor()));
    case 12:
      return make(source, NoAliasing{others(9, std::mem_fn(&Value::has_identity))});
    case 13: {
      StorageOverlap overlap;
      for (const Source& other : others(4, [](const Value& v) { return v.kind() == Kind::Tensor; }))
        (one_in(2) ? overlap.overlapping : overlap.disjoint).push_back(other);
      return make(Source::shape_env(), overlap);
    }
    case 14:
      return with_other([&](const Value& v) { return v.kind() == kind; },
                        [](const Source& other) {
                          return callback("is_no_longer", naive::is_no_longer, {other});
                        });
    case 15:
      return with_other(
          [&](const Value& v) {
            return v.has_identity() && value.has_identity() && v.id() == value.id();
          },
          [](const Source& other) { return DuplicateInputs{other}; });
    default:
      return Guard(shape(numbers_in(all), 2));
    }
  }

private:
  /// Two share a name, and all put the same attribute in different slots.
  static const std::array<std::shared_ptr<const Class>, 3>& classes() {
    static const std::array all = {Class::make("A", {"p", "q", "r"}), Class::make("A", {"q", "p"}),
                                   Class::make("B", {"r", "s", "p"})};
    return all;
  }

  static Source holder_of(const Constant& key, const std::vector<Reached>& all) {
    for (const auto& [source, value] : all)
      if (value.kind() <= Kind::Str && value.to_constant() == key)
        return source;
    return {};
  }

  /// The value, with none for whatever no constant can hold.
  static Constant snapshot(const Value& value) {
    if (value.kind() != Kind::List)
      return value.kind() < Kind::List ? value.to_constant() : Constant();
    Constant::List items;
    std::ranges::transform(value.items(), std::back_inserter(items), snapshot);
    return items;
  }

  TensorMatch pattern(const TensorView& view) {
    TensorMatch match = same_tensor(view);
    for (auto* dims : {&match.sizes, &match.strides})
      for (auto& dim : *dims)
        if (one_in(4))
          dim.reset();
    return match;
  }

  std::vector<ShapeExpr> numbers_in(const std::vector<Reached>& all) {
    std::vector<ShapeExpr> reads;
    for (const auto& [source, value] : all) {
      if (value.kind() >= Kind::Bool && value.kind() <= Kind::Float) {
        reads.emplace_back(source, NumberType(int(value.kind()) - int(Kind::Bool)));
      } else if (value.kind() == Kind::Tensor) {
        const int dim = between(-2, 2);
        reads.emplace_back(
            pick(std::array{source.size(dim), source.stride(dim), source.storage_offset()}));
      }
    }
    return reads;
  }

  std::mt19937_64 engine_;
};

} // namespace guardjit::native
