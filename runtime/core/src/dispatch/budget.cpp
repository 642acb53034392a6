#include <guardjit/dispatch/budget.h>

#include <ranges>

namespace guardjit {

std::size_t Budget::enforce(EntryTable::Entries& all, std::uint64_t period) const {
  if (!is_set())
    return 0;
  for (const auto& entry : all)
    if (const auto hits = entry->hits(); hits != entry->last_use.hits_in_all)
      entry->last_use = {period, hits - entry->last_use.hits_in_all, hits};
  // The new entry is about to run, which is later than every hit so far.
  all.back()->last_use.period = period + 1;

  EntryTable::Entries coldest_first = all;
  std::ranges::stable_sort(coldest_first, {}, [](const auto& entry) {
    return std::pair(entry->last_use.period, entry->last_use.hits_in_period);
  });
  const std::size_t most_entries = entries ? entries : SIZE_MAX;
  std::size_t room = bytes ? bytes : SIZE_MAX, kept = 0;
  for (const auto& entry : std::views::reverse(coldest_first)) {
    if (kept == most_entries || (kept != 0 && entry->bytes() > room))
      break;
    room -= std::min(room, entry->bytes());
    ++kept;
  }

  coldest_first.resize(all.size() - kept);
  return std::erase_if(all,
                       [&](const auto& entry) { return std::ranges::count(coldest_first, entry); });
}

} // namespace guardjit
