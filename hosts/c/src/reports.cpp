#include "boundary.h"
#include "cache.h"

#include <cstring>

namespace guardjit::c {
extern "C" {

gj_status gj_cache_explain(gj_cache* cache, const uint64_t* roots, size_t root_count,
                           gj_format format, char** text) {
  return hand_out(text, [&] {
    if (format != GJ_TEXT && format != GJ_JSON)
      throw BadArgument("the format is unknown");
    report::Explanation explanation =
        need(cache, "the cache").explain_call(need_array(roots, root_count, "the roots"));
    // It names this file, which is of no use to the caller.
    explanation.call_site = {};
    char* copy = strdup((format == GJ_JSON ? to_json(explanation) : to_text(explanation)).c_str());
    return copy ? copy : throw std::bad_alloc();
  });
}

gj_status gj_cache_stats(gj_cache* cache, gj_stats* stats) {
  return status_of([&] {
    const CacheStats all = need(cache, "the cache").stats();
    need(stats, "the place for the stats") = {.hits = all.hits,
                                              .misses = all.misses,
                                              .compiles = all.compiles,
                                              .calls_past_limit = all.calls_past_limit,
                                              .invalidations = all.invalidations,
                                              .evictions = all.evictions,
                                              .entries = all.entries,
                                              .bytes = all.bytes,
                                              .native_entries = all.native_entries,
                                              .fast_paths = all.fast_paths};
  });
}

gj_status gj_cache_entries(gj_cache* cache, gj_entry_stats* entries, size_t capacity,
                           size_t* count) {
  return status_of([&] {
    const std::span listed = need_array(entries, capacity, "the place for the entries");
    const std::vector<EntryStats> all = need(cache, "the cache").entries();
    need(count, "the place for the count") = all.size();
    for (std::size_t i = 0; i < std::min(listed.size(), all.size()); ++i)
      listed[i] = {number_of(all[i].id), all[i].hits, all[i].bytes};
  });
}

} // extern "C"
} // namespace guardjit::c
