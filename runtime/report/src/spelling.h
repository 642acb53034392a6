#pragma once

#include <guardjit/detail/scan.h>

#include <string>
#include <vector>

namespace guardjit::report {

/// The root and each step of a source: "self", ".layers", "[3]". They join to the source again.
std::vector<std::string_view> steps(std::string_view source);

/// "[3]"
bool is_index(std::string_view step);

/// "self.layers[*].scale"
std::string with_any_index(std::string_view source);

} // namespace guardjit::report
