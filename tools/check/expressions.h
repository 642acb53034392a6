#pragma once

#include "lexer.h"

#include <guardjit/shape_expr.h>

namespace guardjit::tools {

bool at_root(const Lexer& in);
bool at_source(const Lexer& in);
/// `L.x`, `L['x']`, `G.x` or `state.x`.
Source parse_root(Lexer& in);
/// What Source::name() writes, or the same with shorter roots.
Source parse_source(Lexer& in);
/// With Python's precedence.
ShapeExpr parse_shape(Lexer& in);

/// Writes each `L['x']` in a message as `L.x`.
std::string shorten_roots(std::string_view message);

} // namespace guardjit::tools
