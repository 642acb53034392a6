#pragma once

#include <functional>
#include <string_view>

namespace guardjit::tools {

/// The value of a source such as L['x'].size()[0], as the log prints it. Empty if it is unknown.
using Lookup = std::function<std::string_view(std::string_view source)>;

/// Whether a shape guard, written in Python, is certainly false. It is not if it needs a value that
/// is unknown, or more of Python than arithmetic, comparisons, logic, min, max and abs.
bool is_false(std::string_view condition, const Lookup& lookup);

} // namespace guardjit::tools
