#pragma once

#include "code_cursor.h"

#include <guardjit/graph/text.h>

namespace guardjit::graph {

/// Reads the `def forward` that `code` stands on into `result`, and returns where it ends. Throws
/// SyntaxError.
CodeCursor parse_python(CodeCursor code, ParsedGraph& result);

} // namespace guardjit::graph
