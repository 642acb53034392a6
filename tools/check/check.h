#pragma once

#include "../exit_code.h"

#include <string>
#include <vector>

namespace guardjit::tools {

struct CheckOptions {
  std::vector<std::string> files;
  /// Empty, "lowered", "ir", "llvm" or "asm".
  std::string emit;
  bool update = false;
};

/// Prints verdicts to standard output, and errors to standard error.
ExitCode check(const CheckOptions& options);

} // namespace guardjit::tools
