#pragma once

#include <guardjit/dispatch/entry_table.h>

namespace guardjit {

/// How much a code cache may hold before it evicts its coldest entries. Zero sets no bound.
struct Budget {
  std::size_t entries = 0;
  /// Of the sum of CacheEntry::bytes().
  std::size_t bytes = 0;

  bool is_set() const { return entries != 0 || bytes != 0; }

  /// Removes the coldest of `all` until the rest fit, and returns how many went. The last of `all`
  /// has just been added, which ends `period`. It stays, even if it does not fit by itself.
  ///
  /// The coldest entry is the one whose last hit is in the earliest period, then the one with the
  /// fewest hits in that period, then the oldest. So a hit has no clock to read.
  std::size_t enforce(EntryTable::Entries& all, std::uint64_t period) const;
};

} // namespace guardjit
