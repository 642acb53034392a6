#pragma once

#include "code_cursor.h"

namespace guardjit::graph {

/// What a generated function takes, whatever its convention.
struct Signature {
  struct Placeholder {
    std::uint32_t line, column;
    /// With any stars.
    std::string_view target = {};
    std::string_view type = {};
    Arguments default_value = {};
  };

  std::vector<Placeholder> placeholders;
  std::string_view result_type;
  /// Whether the placeholders are unpacked from the parameters, and are not those themselves.
  bool is_unpacked = false;
  /// The variables that export's convention passes to the shuffle graph of the results.
  std::vector<std::string_view> leaves;
};

/// Reads `def forward(...):` and the statements that unpack its parameters.
Signature read_signature(CodeCursor& code);

} // namespace guardjit::graph
