#include <guardjit/dispatch/entry_table.h>

#include <alloca.h>

#include <algorithm>
#include <unordered_set>

namespace guardjit {
namespace {

std::vector<const CacheEntry*> rank(const EntryTable::Entries& entries) {
  std::vector<const CacheEntry*> ranked(entries.size());
  std::ranges::transform(entries, ranked.begin(), [](const auto& entry) { return entry.get(); });
  std::ranges::stable_sort(ranked, {}, &CacheEntry::symbol_count);
  return ranked;
}

std::size_t most_roots(std::span<const CacheEntry* const> entries) {
  return entries.empty() ? 0 : std::ranges::max(entries, {}, &CacheEntry::root_count)->root_count;
}

std::vector<Selector::Entry> for_selector(std::span<const CacheEntry* const> entries) {
  std::vector<Selector::Entry> result(entries.size());
  std::ranges::transform(entries, result.begin(), [](const CacheEntry* entry) {
    return Selector::Entry{&entry->checker.program(), entry->switch_points};
  });
  return result;
}

} // namespace

std::size_t count_symbols(std::span<const Guard> guards) {
  std::unordered_set<Source> symbols;
  for (const Guard& guard : guards) {
    if (const auto* tensor = std::get_if<TensorMatch>(&guard.predicate())) {
      for (std::int64_t dim = 0; dim < std::ssize(tensor->sizes); ++dim)
        if (!tensor->sizes[dim])
          symbols.insert(guard.source().size(dim));
    } else if (std::holds_alternative<ShapeGuard>(guard.predicate())) {
      const Sources numbers = sources_of(guard.predicate());
      symbols.insert(numbers.begin(), numbers.end());
    }
  }
  return symbols.size();
}

EntryTable::EntryTable(Entries entries)
    : entries_(std::move(entries)), ranked_(rank(entries_)), root_count_(most_roots(ranked_)),
      selector_(for_selector(ranked_), root_count_) {}

const CacheEntry* EntryTable::select_among_many(const ir::Word* roots) const noexcept {
  // Probes need one more root than the caller has room for.
  auto* probe_roots = static_cast<ir::Word*>(alloca((root_count_ + 1) * sizeof(ir::Word)));
  // Volatile keeps the loop from becoming memcpy, whose wide loads stall on words just stored.
  for (std::size_t i = 0; i < root_count_; ++i)
    probe_roots[i] = static_cast<const volatile ir::Word*>(roots)[i];
  for (const std::uint32_t position : selector_.candidates(probe_roots))
    if (ranked_[position]->checker.check(roots))
      return ranked_[position];
  return nullptr;
}

} // namespace guardjit
