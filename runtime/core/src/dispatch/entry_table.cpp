#include <guardjit/dispatch/entry_table.h>

#include <alloca.h>

namespace guardjit {
namespace {

std::size_t most_roots(const EntryTable::Entries& entries) {
  return entries.empty() ? 0 : std::ranges::max(entries, {}, &CacheEntry::root_count)->root_count;
}

} // namespace

EntryTable::EntryTable(const Entries& entries)
    : RankedTable(entries, most_roots(entries)), root_count_(most_roots(entries)),
      only_(entries.size() == 1 ? entries[0].get() : nullptr) {}

const CacheEntry* EntryTable::select_among_many(const ir::Word* roots) const noexcept {
  // The selector's probes need one more root than the caller has room for, so we copy the roots.
  auto* probe_roots = static_cast<ir::Word*>(alloca((root_count_ + 1) * sizeof(ir::Word)));
  // Volatile keeps the loop from becoming memcpy, whose wide loads stall on words just stored.
  for (std::size_t i = 0; i < root_count_; ++i)
    probe_roots[i] = static_cast<const volatile ir::Word*>(roots)[i];
  for (const std::uint32_t position : candidates(probe_roots))
    if (const CacheEntry& entry = *ranked()[position]; entry.checker.check(roots))
      return &entry;
  return nullptr;
}

} // namespace guardjit
