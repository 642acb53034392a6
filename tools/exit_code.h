#pragma once

namespace guardjit::tools {

/// What every subcommand exits with. Of several results, the largest counts.
enum class ExitCode { Yes = 0, FailedCheck = 1, UnusableInput = 2 };

} // namespace guardjit::tools
