#pragma once

#include "../exit_code.h"

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace guardjit::tools {

struct ReportOptions {
  /// Files and folders. "-", or none at all, is standard input.
  std::vector<std::string> paths;
  bool json = false;
  bool all = false;
  /// The page to write, if any.
  std::string html;
  std::optional<std::size_t> max_recompiles;
};

/// Prints the report to standard output, and progress and errors to standard error.
ExitCode report_on_logs(const ReportOptions& options);

} // namespace guardjit::tools
