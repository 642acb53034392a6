#pragma once

#include <guardjit/report/difference.h>

namespace guardjit::report {

/// Leaves out the differences that repeat or merely follow from others, and joins those that tell
/// of one change of keys. It keeps their order, and at least one.
std::vector<Difference> without_consequences(std::span<const Difference> differences);

/// The name of the key that a line uses with `dict`: "step" in `cache[self.step] = x` or in
/// `if step in cache:`. Empty if there is none.
std::string key_on_line(const Line& line, std::string_view dict);
/// Whether an item has come or gone, as opposed to an attribute.
bool is_presence_of_item(const Difference& difference);
/// "+'k'" for a key that came, "-'k'" for one that went.
std::string signed_key(std::string_view key, bool came);

/// The dispatch keys that are in `text` and not in `other`.
std::vector<std::string_view> keys_only_in(std::string_view text, std::string_view other);

} // namespace guardjit::report
