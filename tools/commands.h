#pragma once

#include <optional>
#include <string>
#include <vector>

namespace guardjit::tools {

/// What every subcommand exits with. Of several results, the largest counts.
enum class ExitCode { Yes = 0, FailedCheck = 1, UnusableInput = 2 };

/// Prints a row for each function that has saved entries in the folder.
ExitCode list_cache(const std::string& folder);
/// Removes the folder's saved entries, and no other file.
ExitCode clear_cache(const std::string& folder);

struct CheckOptions {
  std::vector<std::string> files;
  /// Empty, "lowered", "ir", "llvm" or "asm".
  std::string emit;
  bool update = false;
};

/// Prints verdicts to standard output, and errors to standard error.
ExitCode check(const CheckOptions& options);

struct GraphOptions {
  /// "-" is standard input.
  std::string file;
  bool dce = false;
  /// "text", "table" or "python".
  std::string emit = "text";
  /// Which of the file's graphs to read, from 1.
  std::optional<std::size_t> only;
};

/// Lints a file's graphs and prints them.
ExitCode print_graph(const GraphOptions& options);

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

struct VerifyOptions {
  std::vector<std::string> files;
};

/// Prints violations and verdicts to standard output, and errors to standard error.
ExitCode verify(const VerifyOptions& options);

} // namespace guardjit::tools
