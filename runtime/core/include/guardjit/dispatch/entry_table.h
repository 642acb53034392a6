#pragma once

#include <guardjit/context/compile_id.h>
#include <guardjit/ranked_table.h>
#include <guardjit/watched_checker.h>

#include <span>

namespace guardjit {

struct CacheEntry {
  std::shared_ptr<const void> artifact;
  /// The checker is mutable because it builds fast paths as it checks.
  mutable WatchedChecker checker;
  CompileId id;
  /// How many symbols it has.
  std::size_t rank;
  std::size_t root_count = program().root_count();
  std::vector<ir::SwitchPoint> switch_points = find_switch_points(program());

  const ir::Program& program() const { return checker.program(); }
};

/// A code cache's entries at one time.
class EntryTable : public RankedTable<const CacheEntry> {
public:
  /// `entries` come oldest first.
  explicit EntryTable(const Entries& entries = {});

  /// The best entry that passes, or null.
  const CacheEntry* select(const ir::Word* roots) const noexcept {
    if (!only_)
      return select_among_many(roots);
    return only_->checker.check(roots) ? only_ : nullptr;
  }

  /// The most roots that any entry reads.
  std::size_t root_count() const { return root_count_; }

private:
  const CacheEntry* select_among_many(const ir::Word* roots) const noexcept;

  std::size_t root_count_;
  /// This is the entry of a table that has exactly one, and otherwise null.
  const CacheEntry* only_;
};

} // namespace guardjit
