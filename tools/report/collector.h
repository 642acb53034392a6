#pragma once

#include "compare.h"
#include "paths.h"

#include <guardjit/result.h>

#include <deque>
#include <unordered_map>

namespace guardjit::tools {

/// What bounds the memory that reading takes, however long the logs. In bytes.
struct Limits {
  /// A longer line or guard tree is skipped.
  std::size_t line = 16 << 20;
  std::size_t tree = 32 << 20;
  /// Of the guard trees that wait for a later compile to compare with. The oldest go first.
  std::size_t trees = 96 << 20;
  /// Of the guard trees for the page. Later ones show their differences only.
  std::size_t outlines = 0;
  /// Of explanations. Past a third of it they lose their other entries, and past all it is an
  /// error.
  std::size_t explanations = 96 << 20;
};

/// Gathers the functions of every process into one report, and keeps to the limits.
class Collector {
public:
  explicit Collector(Limits limits = {}) : limits_(limits) {}

  const Limits& limits() const { return limits_; }
  /// `what` is in the singular.
  void skip(std::string_view what, std::uint64_t count = 1);

  /// Until newer ones need the room.
  std::weak_ptr<const Snapshot> keep(std::string tree, Parameters parameters);
  /// Accounts for a compile that will be added, and may trim it. Throws Error past the limit.
  void admit(report::Compile& compile);
  /// The same for the least that a compile under way will take, until it is admitted.
  void reserve_compile() { spend(sizeof(report::Compile)); }
  void release_compile() { refund(sizeof(report::Compile)); }
  bool wants_outlines() const { return limits_.outlines > 0; }

  Paths& paths() { return paths_; }

  /// Joins it with an earlier one of its key, and puts its index among those of a process.
  void add_break(report::GraphBreak found, std::set<std::size_t>& of_process);
  /// A function that another process compiled for the same causes becomes one with it.
  void add(report::Process process, std::vector<report::Function> functions,
           const std::set<std::size_t>& breaks);
  report::Report finish() &&;

private:
  void complete(report::Line& line) const;
  void spend(std::size_t bytes);
  void refund(std::size_t bytes) { explanation_bytes_ -= std::min(explanation_bytes_, bytes); }

  Limits limits_;
  std::deque<std::shared_ptr<const Snapshot>> snapshots_;
  std::size_t tree_bytes_ = 0;
  std::size_t outline_bytes_ = 0;
  std::size_t explanation_bytes_ = 0;
  std::unordered_map<std::size_t, std::size_t> function_with_history_;
  std::map<report::GraphBreak::Key, std::size_t> break_with_key_;
  Paths paths_;
  report::Report report_;
};

} // namespace guardjit::tools
