#pragma once

#include <guardjit/context/compile_id.h>

namespace guardjit::tools {

/// A line that PyTorch logged:
///   launcher's prefix[rank0]:V0102 06:45:19.150000 8842 path:12] [0/1] [__artifact] message
struct LogLine {
  /// All that comes before the V.
  std::string_view prefix = {};
  std::optional<std::uint32_t> rank = {};
  /// Seconds since the year began.
  double time = 0;
  std::uint64_t pid = 0;
  /// Set only if it has a frame.
  std::optional<CompileId> id = {};
  std::string_view artifact = {};
  std::string_view message = {};

  /// Also takes a line whose start, up to the id, was trimmed off. Empty for other output.
  static std::optional<LogLine> parse(std::string_view text);
};

} // namespace guardjit::tools
