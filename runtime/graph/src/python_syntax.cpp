#include "python_syntax.h"

#include "names.h"

#include <guardjit/graph/operators.h>

namespace guardjit::graph {
namespace {

using enum Syntax::Form;

constexpr std::pair<std::string_view, Syntax> kOperators[] = {
    {"builtins.getattr", {GetAttr}},
    {"operator.getitem", {GetItem}},
    {"operator.setitem", {SetItem}},
    {"operator.pos", {Prefix, "+"}},
    {"operator.neg", {Prefix, "-"}},
    {"operator.invert", {Prefix, "~"}},
    {"operator.eq", {Infix, " == "}},
    {"operator.ne", {Infix, " != "}},
    {"operator.lt", {Infix, " < "}},
    {"operator.gt", {Infix, " > "}},
    {"operator.le", {Infix, " <= "}},
    {"operator.ge", {Infix, " >= "}},
#define ARITHMETIC(name, in_place, symbol)                                                         \
  {"operator." name, {Infix, " " symbol " "}}, { "operator." in_place, {InPlace, " " symbol "= "} }
    ARITHMETIC("add", "iadd", "+"),
    ARITHMETIC("sub", "isub", "-"),
    ARITHMETIC("mul", "imul", "*"),
    ARITHMETIC("truediv", "itruediv", "/"),
    ARITHMETIC("floordiv", "ifloordiv", "//"),
    ARITHMETIC("mod", "imod", "%"),
    ARITHMETIC("pow", "ipow", "**"),
    ARITHMETIC("matmul", "imatmul", "@"),
    ARITHMETIC("lshift", "ilshift", "<<"),
    ARITHMETIC("rshift", "irshift", ">>"),
    ARITHMETIC("and_", "iand", "&"),
    ARITHMETIC("or_", "ior", "|"),
    ARITHMETIC("xor", "ixor", "^"),
#undef ARITHMETIC
};

bool has_capital(std::string_view name) {
  return std::ranges::any_of(name, [](char c) { return c >= 'A' && c <= 'Z'; });
}

} // namespace

Syntax syntax_of(std::string_view target) {
  for (const auto& [name, syntax] : kOperators)
    if (name == target)
      return syntax;
  return {};
}

std::optional<std::string_view> target_of(Syntax::Form form, std::string_view symbol) {
  for (const auto& [name, syntax] : kOperators)
    if (syntax.form == form && trimmed(syntax.text) == symbol)
      return name;
  return std::nullopt;
}

std::string function_named(std::string_view name) {
  if (is_reserved(name))
    return name == "device" ? "torch.device" : "builtins." + std::string(name);
  // The functions of `operator` say that their module is `_operator`.
  if (eat(name, "_operator_"))
    return "operator." + std::string(name);
  std::string target(name);
  if (name.starts_with("math_") || name.starts_with("operator_"))
    target[name.find('_')] = '.';
  return find_operator(target) ? target : std::string(name);
}

bool names_a_class(std::string_view name) {
  return name == "range" || name == "set" || name == "frozenset" || name == "torch.device" ||
         name.starts_with("torch.return_types.") ||
         (!name.starts_with(kOps) && has_capital(name.substr(name.rfind('.') + 1)));
}

bool names_a_constant(std::string_view name) {
  const std::string_view root = take_until(name, ".");
  return root == "torch" || has_capital(root);
}

} // namespace guardjit::graph
