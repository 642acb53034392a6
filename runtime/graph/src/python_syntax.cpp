#include "python_syntax.h"

#include <guardjit/detail/scan.h>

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

} // namespace guardjit::graph
