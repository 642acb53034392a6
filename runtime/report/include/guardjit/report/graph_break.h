#pragma once

// What a report makes of Dynamo's graph breaks and errors, whether they come live or from a log.

#include <guardjit/report/difference.h>

#include <tuple>

namespace guardjit::report {

/// A place where Dynamo ended a graph, for one kind of reason.
struct GraphBreak {
  Line line = {};
  /// The user's line that led there. Unknown if `line` is the user's own.
  Line call_site = {};
  /// Dynamo's title for it, such as "Data-dependent branching". Empty if unknown.
  std::string kind = {};
  /// One sentence. Empty if unknown.
  std::string reason = {};
  /// Dynamo could not go on after it, so the whole function runs eagerly.
  bool skips_function = false;
  /// How many calls went through it. Logs do not tell.
  std::optional<std::uint64_t> runs = {};
  /// The processes that met it, as indices into the report's.
  std::vector<std::size_t> processes = {};

  /// Many compiles meet the same break, and then give it the same key.
  using Key = std::tuple<std::string, std::uint32_t, std::string>;
  Key key() const { return {line.file, line.number, kind}; }
};

/// From the stack at a break, outermost first, and Dynamo's message.
GraphBreak graph_break(std::span<const Line> stack, std::string_view message);

/// The error of a failed compile in one line, without the advice and the stacks that follow it.
std::string error_summary(std::string_view message);

/// "f" for any name that Dynamo gives to a function that resumes `f`. Other names stay as they are.
std::string_view resumed_function(std::string_view name);
/// "f, after the break at line 21"
std::string after_break(std::string_view function, std::uint32_t line);

} // namespace guardjit::report
