#include <guardjit/trace/format.h>

#include "var_access.h"

#include <guardjit/trace/callable.h>
#include <guardjit/trace/tracer.h>

#include <fmt/args.h>
#include <fmt/format.h>

#include <algorithm>

namespace guardjit::trace {
namespace {

/// Containers that nest deeper, as one that holds itself does, end in "...".
constexpr std::size_t kMaxNesting = 16;

/// `x` is a pattern and its values. With `samples`, it reads only their kinds.
std::string fill(Args x, bool samples) {
  fmt::dynamic_format_arg_store<fmt::format_context> values;
  for (const Var& value : x.subspan(1)) {
    const Kind kind = value.kind();
    if (kind == Kind::Bool)
      values.push_back(!samples && value.as_int() != 0);
    else if (kind == Kind::Int)
      // Negative, so that no pattern passes which takes a width from it.
      values.push_back(samples ? -1 : value.as_int());
    else if (kind == Kind::Float)
      values.push_back(samples ? 0.0 : value.as_float());
    else if (samples || kind == Kind::None)
      values.push_back(std::string("none"));
    else if (kind == Kind::Tensor)
      values.push_back(value.model()->text(value));
    else
      values.push_back(kind == Kind::Str ? value.as_string() : value.constant().text());
  }
  try {
    return fmt::vformat(x[0].as_string(), values);
  } catch (const fmt::format_error& error) {
    raise("ValueError", fmt::format("cannot format '{}': {}", x[0].as_string(), error.what()));
  }
}

Var format_flat(Args x) {
  static const Var op = make_operator({.name = "format",
                                       .stage = Stage::After,
                                       .run = [](Args x) { return Var(fill(x, false)); },
                                       .check = [](Args x) { fill(x, true); },
                                       .result = Kind::Str});
  return op.invoke(x);
}

/// Something that the operator takes. Containers are read now, as they may change before it runs.
Var flatten(const Var& value, std::vector<Var>& open) {
  const Kind kind = value.kind();
  if (kind == Kind::Null)
    return "null";
  if (!has_identity(kind) || kind == Kind::Tensor)
    return value;
  if (kind != Kind::List && kind != Kind::Dict)
    return format_flat(std::array<Var, 2>{"<{}>", value.type()});
  if (open.size() == kMaxNesting ||
      std::ranges::any_of(open, [&](const Var& outer) { return outer.is(value); }))
    return "...";

  open.push_back(value);
  const std::vector<Var> keys = kind == Kind::Dict ? value.keys() : std::vector<Var>();
  const std::vector<Var> items = value.items();
  std::vector<Var> x(1);
  std::string pattern;
  for (std::size_t i = 0; i < items.size(); ++i) {
    pattern += i ? ", {}" : "{}";
    if (kind == Kind::Dict) {
      pattern += ": {}";
      x.push_back(keys[i]);
    }
    x.push_back(flatten(items[i], open));
  }
  open.pop_back();
  x[0] = kind == Kind::Dict ? "{{" + pattern + "}}" : "[" + pattern + "]";
  return format_flat(x);
}

/// Not a function(), whose frame would blame this file for the guards.
class Printer final : public Static {
public:
  explicit Printer(Var emit) : emit_(std::move(emit)) {}

  Var call(Args x) const override {
    if (x.empty())
      raise("TypeError", text() + " needs a pattern");
    return emit_(format_all(x[0], x.subspan(1)));
  }
  std::string text() const override { return emit_.constant().text(); }

private:
  Var emit_;
};

} // namespace

Var format_all(const Located& pattern, Args values) {
  const Site site(pattern.where);
  std::vector<Var> x = {pattern.var.as_string()};
  std::vector<Var> open;
  for (const Var& value : values)
    x.push_back(flatten(value, open));
  return format_flat(x);
}

Var printer(std::string name, std::function<void(const std::string&)> sink) {
  const auto emit = [sink = std::move(sink)](Args x) { return sink(x[0].as_string()), Var(); };
  return std::make_shared<Printer>(make_operator(
      {.name = std::move(name), .stage = Stage::After, .run = emit, .has_effect = true}));
}

} // namespace guardjit::trace
