#pragma once

#include <functional>
#include <string>
#include <utility>

namespace guardjit {

/// "a, b, c", from `show` of each item.
template <class Range, class Show>
std::string join(const Range& items, Show show) {
  std::string text;
  const char* separator = "";
  for (const auto& item : items) {
    text += std::exchange(separator, ", ");
    text += std::invoke(show, item);
  }
  return text;
}

} // namespace guardjit
