#pragma once

// Explanations and reports for people and programs. Names and values stay text in every form.

#include <guardjit/report/report.h>

namespace guardjit::report {

struct TextOptions {
  /// With ANSI escapes.
  bool colour = false;
  /// Every cause, function and recompile of a report, where the default fits a screen.
  bool full = false;
};

/// Neither ends in a newline.
std::string to_text(const Explanation& explanation, TextOptions options = {});
std::string to_text(const Report& report, TextOptions options = {});

/// As described in docs/debugging.md.
std::string to_json(const Explanation& explanation);
std::string to_json(const Report& report);

enum class Html : std::uint8_t {
  /// A whole document, which loads nothing.
  Page,
  /// One element, with no script and no id, whose styles reach nothing outside it.
  Fragment,
};

std::string to_html(const Explanation& explanation, Html form);
std::string to_html(const Report& report, Html form);

} // namespace guardjit::report
