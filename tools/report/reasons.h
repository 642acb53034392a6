#pragma once

#include <guardjit/report/difference.h>

namespace guardjit::tools {

/// The one failure that PyTorch logs for an entry.
struct Reason {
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

} // namespace guardjit::tools
