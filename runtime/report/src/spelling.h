#pragma once

#include <guardjit/detail/scan.h>

#include <optional>
#include <string>
#include <vector>

namespace guardjit::report {

/// The root and each step of a source: "self", ".layers", "[3]". They join to the source again.
std::vector<std::string_view> steps(std::string_view source);

/// The name that `code` ends in. Empty if it ends in anything else.
std::string_view last_word(std::string_view code);

/// "[3]"
bool is_index(std::string_view step);

/// "self.layers[*].scale"
std::string with_any_index(std::string_view source);
/// "* <= x.size(0)": the same for conditions that differ only in their numbers.
std::string with_any_number(std::string_view condition);
/// "d[*].k" for "list(d.values())[3].k" or "d[list(d)[3]].k".
std::string without_positions(std::string_view source);

/// "d" for "list(d)[3]", which is one of its keys.
std::optional<std::string> dict_of_key(std::string_view source);
/// "d" and "'k'", for "d['k']" or "d.k".
std::pair<std::string, std::string> last_member(std::string_view source);

} // namespace guardjit::report
