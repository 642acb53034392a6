#pragma once

#include <guardjit/selector.h>

#include <algorithm>

namespace guardjit {

/// How general an entry is. It counts the dynamic dimensions, the numbers that shape guards read,
/// and any `others` that the compiled code takes as numbers, each once.
std::size_t count_symbols(std::span<const Guard> guards, const Sources& others = {});

/// A function's entries at one time, and the choice between them. Of the entries that pass, the one
/// of the lowest rank wins, and then the oldest. The table is immutable.
///
/// An Entry has a `rank`, a `program()`, and the `switch_points` of that program.
template <class Entry>
class RankedTable {
public:
  using Entries = std::vector<std::shared_ptr<Entry>>;

  /// `entries` come oldest first. The selector's probes write to the root `scratch_root`.
  RankedTable(Entries entries, std::size_t scratch_root)
      : entries_(std::move(entries)), ranked_(by_rank(entries_)),
        selector_(for_selector(ranked_), scratch_root) {}

  /// Oldest first.
  const Entries& entries() const { return entries_; }
  /// Best first. The winner is the first of these that passes.
  const Entries& ranked() const { return ranked_; }
  /// Positions in ranked(), in order. Every entry that would pass on `roots` is there.
  std::span<const std::uint32_t> candidates(ir::Word* roots) const noexcept {
    return selector_.candidates(roots);
  }
  bool is_native() const { return selector_.is_native(); }

private:
  static Entries by_rank(Entries entries) {
    std::ranges::stable_sort(entries, {}, &Entry::rank);
    return entries;
  }

  static std::vector<Selector::Entry> for_selector(const Entries& entries) {
    std::vector<Selector::Entry> result;
    result.reserve(entries.size());
    for (const auto& entry : entries)
      result.push_back({&entry->program(), entry->switch_points});
    return result;
  }

  Entries entries_, ranked_;
  Selector selector_;
};

} // namespace guardjit
