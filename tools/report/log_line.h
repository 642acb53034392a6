#pragma once

#include <guardjit/context/compile_id.h>

namespace guardjit::tools {

/// A line that PyTorch logged. After a launcher's prefix and "[rank0]:", it is one of these:
///   V0102 06:45:19.150000 8842 path:12] [0/1] [__artifact] message               (from 2.3 on)
///   [2024-01-02 06:45:19,150] [0/1] torch._dynamo.module.__artifact: [DEBUG] message
struct LogLine {
  /// All that comes before the time and its level.
  std::string_view prefix = {};
  std::optional<std::uint32_t> rank = {};
  /// Seconds since the year began.
  double time = 0;
  /// 2.3 and 2.4 print the thread's id, and earlier releases nothing.
  std::uint64_t pid = 0;
  /// Set only if it has a frame.
  std::optional<CompileId> id = {};
  std::string_view artifact = {};
  std::string_view message = {};

  /// Also takes a line whose start, up to the id or the tag, was trimmed off. Empty for other
  /// output.
  static std::optional<LogLine> parse(std::string_view text);
};

/// The part of a line's prefix by which a launcher tells its tasks apart. Empty if it has none.
std::string_view task_label(std::string_view prefix);

} // namespace guardjit::tools
