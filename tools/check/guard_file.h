#pragma once

#include <guardjit/guard.h>
#include <guardjit/native/value.h>

#include <map>

namespace guardjit::tools {

struct Run {
  std::uint32_t line;
  /// By Source::name(). There is one for every root that the case's guards read.
  std::map<std::string, native::Value> roots;
  /// "pass", "fail", or "fail" and a message. Empty if the file has none.
  std::string expected;
  /// The text from `=>` on. Without one, the empty text just after the values.
  std::string_view written;
};

/// One set of guards and the values to try it on.
struct Case {
  std::vector<std::pair<Guard, Location>> guards;
  /// Those that the guards read, in order of first use.
  std::vector<Source> roots;
  std::vector<Run> runs;
};

struct GuardFile {
  static constexpr std::size_t kMaxBytes = 4 << 20;

  bool interpret = true;
  bool native_code = true;
  std::vector<Case> cases;
  /// What `let` named, which weak references count on being alive.
  std::vector<native::Value> named;
};

/// The result refers to `text`.
Result<GuardFile> parse_guard_file(const std::string& path, std::string_view text);

} // namespace guardjit::tools
