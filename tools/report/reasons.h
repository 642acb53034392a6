#pragma once

#include <guardjit/report/difference.h>

namespace guardjit::tools {

/// These begin the message before a list of reasons, and the warning at the recompile limit.
inline constexpr std::string_view kRecompiling = "Recompiling function ",
                                  kLimitWarning = "torch._dynamo hit config.";

/// The one failure that PyTorch logs for an entry.
struct Reason {
  /// Empty before 2.5, which is the first release to log it.
  std::string entry;
  std::string text;
  std::vector<report::Line> stack = {};

  /// The entry is gone, as an object that it was compiled for was freed.
  bool is_invalidation() const;
  /// One, except for global state. Their sources lack the L[''] around locals.
  std::vector<report::Difference> differences() const;
};

/// Takes the next line of a list of reasons: "F/C: text", or a part of the stack that follows it.
void add_reason_line(std::vector<Reason>& reasons, std::string_view line);

/// Whether a line of such a list stops in the middle of a value, as far as its text shows.
bool is_cut_reason(std::string_view line);

} // namespace guardjit::tools
