#pragma once

#include "lexer.h"

#include <guardjit/constant.h>

#include <optional>

namespace guardjit::tools {

/// None, a bool, a number with its sign, or a string. Empty, taking nothing, at any other token.
std::optional<Constant> accept_scalar(Lexer& in);
/// A scalar, or a list of constants.
Constant parse_constant(Lexer& in);
std::int64_t parse_integer(Lexer& in);
/// A bare name, or any name in quotes.
std::string parse_name(Lexer& in, std::string_view what);

} // namespace guardjit::tools
