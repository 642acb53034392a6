#include <guardjit/dispatch/entry_table.h>

#include <alloca.h>

namespace guardjit {
namespace {

std::size_t most_roots(const EntryTable::Entries& entries) {
  return entries.empty() ? 0 : std::ranges::max(entries, {}, &CacheEntry::root_count)->root_count;
}

template <class Items>
std::size_t bytes_of(const Items& items) {
  return std::span(items).size_bytes();
}

} // namespace

std::uint64_t CacheEntry::hits() const {
  std::uint64_t total = 0;
  for (const CpuCounter& counter : hit_counters.all())
    total += counter.total();
  return total;
}

std::size_t CacheEntry::bytes() const {
  const ir::Program& check = program();
  // The interpreter has its own copy of the instructions and the pool.
  const std::size_t own = sizeof(CacheEntry) + bytes_of(hit_counters.all()) +
                          bytes_of(switch_points) + bytes_of(*check.guards) +
                          bytes_of(check.origins) +
                          2 * (bytes_of(check.code.instructions) + bytes_of(check.pool));
  return own + std::min(artifact_bytes, SIZE_MAX - own);
}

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
