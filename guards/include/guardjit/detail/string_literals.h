#pragma once

#include <string>
#include <string_view>

namespace guardjit {

/// What Python's `repr` writes between two of `quote`. A byte that is not UTF-8 becomes \xHH.
std::string escape_string(std::string_view text, char quote);
/// Python's `repr` of a string. It uses `quote`, unless only the other kind avoids escapes.
std::string string_repr(std::string_view text, char quote = '\'');
/// Decodes the inside of a quoted string. It knows \n, \r, \t, \\, \', \" and the byte \xHH, and
/// leaves any other escape in `body`, with all that follows it.
std::string take_unescaped(std::string_view& body);

} // namespace guardjit
