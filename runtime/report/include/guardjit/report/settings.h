#pragma once

#include <guardjit/report/difference.h>

#include <map>

namespace guardjit::report {

/// Values by name, as a Difference of the kind Setting has them.
using Settings = std::map<std::string, std::string>;

inline constexpr const char* kTorchFunctionModes = "torch function modes";

/// From the JSON that PyTorch makes of its global state. Empty for any other text.
Settings parse_settings(std::string_view json);

/// Of the settings that both have.
std::vector<Difference> compare_settings(const Settings& expected, const Settings& actual);
/// Two backends of one name were made by the same code, once for each call.
Difference backend_changed(std::string_view expected, std::string_view actual);

} // namespace guardjit::report
