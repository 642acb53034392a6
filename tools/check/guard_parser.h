#pragma once

#include "values.h"

#include <guardjit/guard.h>

namespace guardjit::tools {

/// What follows `guard`.
Guard parse_guard(Lexer& in, ValueParser& values);

} // namespace guardjit::tools
