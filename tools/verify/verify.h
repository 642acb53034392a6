#pragma once

#include "../exit_code.h"

#include <string>
#include <vector>

namespace guardjit::tools {

struct VerifyOptions {
  std::vector<std::string> files;
};

/// Prints violations and verdicts to standard output, and errors to standard error.
ExitCode verify(const VerifyOptions& options);

} // namespace guardjit::tools
