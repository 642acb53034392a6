#pragma once

#include <guardjit/trace/var.h>

namespace guardjit::trace {

/// Fills a pattern in fmt's syntax, such as "loss {:.3f} at {}". Constants fold. All else is
/// formatted after the graph, as it was at this call, and no number or string is guarded.
Var format_all(const Located& pattern, Args values);

template <class... Values>
Var format(const Located& pattern, const Values&... values) {
  return format_all(pattern, std::array<Var, sizeof...(Values)>{values...});
}

/// A function that takes what format() takes, and hands the text to `sink`. A hit does so after the
/// graph. `name` is what Options::substitutes knows it by.
Var printer(std::string name, std::function<void(const std::string&)> sink);

} // namespace guardjit::trace
