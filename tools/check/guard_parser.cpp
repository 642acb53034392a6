#include "guard_parser.h"

#include "constants.h"
#include "expressions.h"

#include <guardjit/native/predicates.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace guardjit::tools {
namespace {

using native::Value;

/// Overlap takes time quadratic in it.
constexpr std::size_t kMaxSources = 1024;

struct Arguments {
  Source source() const { return parse_source(in); }

  void append_source(Sources& list) const {
    if (list.size() == kMaxSources)
      in.fail(fmt::format("at most {} sources in a list", kMaxSources));
    list.push_back(source());
  }

  Sources sources_in_brackets() const {
    Sources list;
    in.expect("[");
    in.separated("]", [&] { append_source(list); });
    return list;
  }

  Sources other_sources() const {
    Sources list;
    do
      append_source(list);
    while (!in.at_end_of_line());
    return list;
  }

  Constant::List keys() const {
    Constant::List list;
    in.expect("[");
    in.separated("]", [&] { list.push_back(key()); });
    return list;
  }

  Constant key() const {
    if (auto scalar = accept_scalar(in))
      return *scalar;
    in.fail("none, a bool, a number or a string");
  }

  std::string attribute() const { return parse_name(in, "an attribute's name"); }

  Guard identity() const {
    const Source subject = source();
    if (subject.access() == Access::TypeOf)
      return {subject, IdIs{values.type()}};
    return {subject, native::same_object(values.named_object())};
  }

  /// Both throw on anything but integers, which shows that a throw is a failure.
  Guard host_check() const {
    const auto even = [](const Value& x) { return x.as_int() % 2 == 0; };
    const auto less = [](const Value& a, const Value& b) { return a.as_int() < b.as_int(); };
    if (in.accept("even"))
      return {source(), native::callback("even", even)};
    if (in.accept("less"))
      return {source(), native::callback("less", less, {source()})};
    in.fail("even or less");
  }

  Lexer& in;
  ValueParser& values;
};

struct Form {
  std::string_view name;
  Guard (*parse)(const Arguments&);
};

// Braces evaluate from left to right, so each line reads its arguments in the order written.
#define FORM(name, ...) {name, [](const Arguments& a) { return Guard{__VA_ARGS__}; }}
constexpr Form kForms[] = {
    FORM("type_is", a.source(), TypeIs{a.values.type()}),
    FORM("id_is", a.identity()),
    FORM("is_none", a.source(), IsNone{true}),
    FORM("not_none", a.source(), IsNone{false}),
    FORM("is_alive", a.source(), IsAlive{}),
    FORM("length_is", a.source(), LengthIs{parse_integer(a.in)}),
    FORM("equals", a.source(), Equals{parse_constant(a.in)}),
    FORM("state_is", a.source(), StateIs{parse_constant(a.in)}),
    FORM("has_attr", a.source(), HasAttr{a.attribute(), true}),
    FORM("no_attr", a.source(), HasAttr{a.attribute(), false}),
    FORM("has_key", a.source(), HasKey{a.key(), true}),
    FORM("no_key", a.source(), HasKey{a.key(), false}),
    FORM("keys_are", a.source(), KeysAre{a.keys()}),
    FORM("tensor_match", a.source(), a.values.tensor_pattern()),
    FORM("shape", parse_shape(a.in)),
    FORM("no_aliasing", a.source(), NoAliasing{a.other_sources()}),
    FORM("duplicate_inputs", a.source(), DuplicateInputs{a.source()}),
    FORM("storage_overlap", StorageOverlap{a.sources_in_brackets(), a.sources_in_brackets()}),
    FORM("host_check", a.host_check()),
};
#undef FORM

} // namespace

Guard parse_guard(Lexer& in, ValueParser& values) {
  std::vector<std::string_view> names;
  for (const Form& form : kForms) {
    if (in.accept(form.name))
      return form.parse({in, values});
    names.push_back(form.name);
  }
  in.fail(fmt::format("a predicate ({})", fmt::join(names, ", ")));
}

} // namespace guardjit::tools
