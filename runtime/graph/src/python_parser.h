#pragma once

#include "code_cursor.h"

#include <guardjit/graph/text.h>

namespace guardjit::graph {

/// Reads the `def forward` that `code` stands on into `result`, and returns the lines below it.
/// Throws SyntaxError.
std::string_view parse_python(CodeCursor code, ParsedGraph& result);

} // namespace guardjit::graph
