#pragma once

#include <string>

namespace guardjit::report {

/// An nlohmann::json scalar, as Python would print it. Empty for a container, as printing one
/// recurses without limit. A template, so that this header does not need that library.
template <class Json>
std::string text_of(const Json& value) {
  if (value.is_boolean())
    return value ? "True" : "False";
  if (value.is_string())
    return value.template get<std::string>();
  return value.is_number() ? value.dump() : "";
}

} // namespace guardjit::report
