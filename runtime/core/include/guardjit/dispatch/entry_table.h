#pragma once

#include <guardjit/context/compile_id.h>
#include <guardjit/dispatch/counter.h>
#include <guardjit/dispatch/per_cpu.h>
#include <guardjit/dispatch/references.h>
#include <guardjit/ranked_table.h>
#include <guardjit/watched_checker.h>

#include <span>

namespace guardjit {

/// When an entry was last used. A period is the time between the adding of two entries.
struct LastUse {
  std::uint64_t period = 0;
  std::uint64_t hits_in_period = 0;
  /// The entry's hits at the end of that period.
  std::uint64_t hits_in_all = 0;
};

struct CacheEntry {
  std::shared_ptr<const void> artifact;
  /// The checker is mutable because it builds fast paths as it checks.
  mutable WatchedChecker checker;
  CompileId id;
  /// How many symbols it has.
  std::size_t rank;
  /// From TracingContext::artifact_bytes.
  std::size_t artifact_bytes;
  std::shared_ptr<References> references;
  std::size_t root_count = program().root_count();
  std::vector<ir::SwitchPoint> switch_points =
      find_switch_points(program(), [this](ir::Word at) { return references->is_word_at(at); });
  mutable PerCpu<CpuCounter> hit_counters = {};
  /// Only a cache with a budget keeps it up to date, under its writers' lock.
  mutable LastUse last_use = {};

  const ir::Program& program() const { return checker.program(); }
  /// The lookups that found it. The call that compiled or loaded it was a miss.
  std::uint64_t hits() const;
  /// The artifact's bytes, and an estimate for the guards and their check. It never changes, so it
  /// leaves out fast paths, and native code, which entries share.
  std::size_t bytes() const;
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
