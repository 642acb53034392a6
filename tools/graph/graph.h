#pragma once

#include "../exit_code.h"

#include <string>

namespace guardjit::tools {

struct GraphOptions {
  /// "-" is standard input.
  std::string file;
  bool dce = false;
  /// "text", "table" or "python".
  std::string emit = "text";
};

/// Lints a graph and prints it.
ExitCode print_graph(const GraphOptions& options);

} // namespace guardjit::tools
