#pragma once

#include <guardjit/context/compile_id.h>
#include <guardjit/dispatch/reclaimer.h>
#include <guardjit/selector.h>
#include <guardjit/watched_checker.h>

#include <span>

namespace guardjit {

struct CacheEntry {
  std::shared_ptr<const void> artifact;
  /// It learns as it checks.
  mutable WatchedChecker checker;
  CompileId id;
  /// Of the entries that pass, the one with the fewest is chosen.
  std::size_t symbol_count;
  std::size_t root_count = checker.program().root_count();
  std::vector<ir::SwitchPoint> switch_points = find_switch_points(checker.program());
};

/// The dynamic dimensions and the numbers that shape guards read, each counted once.
std::size_t count_symbols(std::span<const Guard> guards);

/// A function's entries at one time, and the choice between them. Immutable.
class EntryTable final : public Reclaimer::Garbage {
public:
  using Entries = std::vector<std::shared_ptr<const CacheEntry>>;

  /// `entries` come oldest first.
  explicit EntryTable(Entries entries = {});

  /// Of the entries that pass, the one with the fewest symbols, then the oldest. Null if none does.
  const CacheEntry* select(const ir::Word* roots) const noexcept {
    if (ranked_.size() != 1)
      return select_among_many(roots);
    return ranked_[0]->checker.check(roots) ? ranked_[0] : nullptr;
  }

  const Entries& entries() const { return entries_; }
  /// In the order of preference.
  std::span<const CacheEntry* const> ranked() const { return ranked_; }
  /// The most roots that any entry reads.
  std::size_t root_count() const { return root_count_; }

private:
  const CacheEntry* select_among_many(const ir::Word* roots) const noexcept;

  Entries entries_;
  std::vector<const CacheEntry*> ranked_;
  std::size_t root_count_;
  Selector selector_;
};

} // namespace guardjit
