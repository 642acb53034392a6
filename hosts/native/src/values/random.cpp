// A trace never copies a generator. On every hit, each method runs on the real generator before the
// graph does, so no guard can read a number that was drawn.

#include "random.h"

#include "members.h"

#include <guardjit/trace/callable.h>
#include <guardjit/trace/exception.h>
#include <guardjit/trace/tracer.h>

#include <fmt/ranges.h>

namespace guardjit::native {
namespace {

using trace::Args;
using Integers = std::uniform_int_distribution<std::int64_t>;

std::mt19937_64& engine(const Var& generator) { return engine_of(generator.as<Value>()); }

double draw(const Var& generator) { return double(engine(generator)() >> 11) * 0x1p-53; }

/// Gives, for example, "randint takes (int, int)". It omits the generator whose method this is.
std::string usage(const std::string& name, std::string_view signature) {
  std::vector<std::string_view> kinds;
  for (const char letter : signature.substr(signature.starts_with('G')))
    kinds.emplace_back(letter == 'G' ? "generator" : letter == 'I' ? "int" : "number");
  return fmt::format("{} takes ({})", name, fmt::join(kinds, ", "));
}

/// `signature` has a letter for each argument: a Generator, an Int or any Number.
Var method(const std::string& name, std::string_view signature, trace::Kind result, trace::Run run,
           bool (*is_empty)(Args) = nullptr) {
  const auto fits = [](char letter, const Var& value) {
    return letter == 'G'   ? value.type().is(std::string(to_string(Kind::Random)))
           : letter == 'I' ? value.kind() == trace::Kind::Int
                           : is_number(value.kind());
  };
  const auto check = [=](Args x) {
    if (!std::ranges::equal(signature, x, fits))
      throw trace::Exception("TypeError", {usage(name, signature)});
    if (is_empty && is_empty(x))
      throw trace::Exception("ValueError", {name + " was given an empty range"});
  };
  return trace::make_operator({.name = "native.random." + name,
                               .stage = trace::Stage::Before,
                               .run = std::move(run),
                               .check = check,
                               .result = result,
                               .result_type = to_string(Kind::Random),
                               .has_effect = true,
                               .label = name});
}

Class::Members make_members() {
  using enum trace::Kind;
  const trace::Tracer::Scope outside(nullptr);
  Class::Members members;
  const auto add = [&](const std::string& name, auto... rest) {
    members[name] = method(name, rest...);
  };
  add("seed", "GI", None, [](Args x) { return engine(x[0]).seed(x[1].as_int()), Var(); });
  add("setstate", "GG", None, [](Args x) { return engine(x[0]) = engine(x[1]), Var(); });
  add("getstate", "G", Opaque, [](Args x) {
    const Value copy = Value::random(0);
    engine_of(copy) = engine(x[0]);
    return Var(copy);
  });
  add("random", "G", Float, [](Args x) { return Var(draw(x[0])); });
  add("uniform", "GNN", Float, [](Args x) {
    return Var(x[1].as_float() + (x[2].as_float() - x[1].as_float()) * draw(x[0]));
  });
  add(
      "randint", "GII", Int,
      [](Args x) { return Var(Integers(x[1].as_int(), x[2].as_int())(engine(x[0]))); },
      [](Args x) { return bool(x[1] > x[2]); });
  add(
      "randrange", "GI", Int,
      [](Args x) { return Var(Integers(0, x[1].as_int() - 1)(engine(x[0]))); },
      [](Args x) { return bool(x[1] <= 0); });
  return members;
}

} // namespace

const Class::Members& random_members() {
  static const auto* members = new Class::Members(make_members());
  return *members;
}

Var make_random(const Located& seed) {
  static const Var make = method("make_random", "I", trace::Kind::Opaque,
                                 [](Args x) { return Var(Value::random(x[0].as_int())); });
  return make(seed);
}

} // namespace guardjit::native
