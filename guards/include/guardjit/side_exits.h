#pragma once

#include <guardjit/host.h>

#include <optional>
#include <span>

// A trace has guards in its middle, and leaves by another side exit for each group of them.

namespace guardjit {

/// Says which group each part of a grouped program checks. Side exit N is that of the Nth group.
class SideExits {
public:
  /// The first group that fails, from the verdict of either engine. Empty for a pass.
  std::optional<std::size_t> taken(ir::Verdict verdict) const;
  /// The group of one of the program's guards, such as Failure::guard_index.
  std::size_t of_guard(std::size_t index) const { return groups_[index]; }

  std::size_t size() const { return ends_.size(); }
  /// A group's instructions lie from begin() to end(). It has none if earlier ones prove it all.
  std::size_t begin(std::size_t side_exit) const { return side_exit ? end(side_exit - 1) : 0; }
  std::size_t end(std::size_t side_exit) const { return ends_[side_exit]; }

private:
  friend class GroupLowering;

  std::vector<std::uint32_t> groups_;
  std::vector<std::size_t> ends_;
};

struct GroupedProgram {
  /// It is optimised already. ir::optimize() and fast paths do not keep the order of the groups.
  ir::Program program;
  SideExits side_exits;
};

/// A program that fails in the group where checking each on its own, in order, would first fail.
/// A group reuses what earlier ones have read and proved, unless host code has run since. Host
/// code runs once for each group that needs it.
Result<GroupedProgram> build_grouped_program(std::span<const GuardsSet> groups, const Host& host);

} // namespace guardjit
