#include <guardjit/c.h>

static void lower(void* data, const gj_guard* guard, gj_builder* out) {
  (void)data;
  gj_expect(out, gj_root_bits(out, 0), gj_word(out, guard->value.as.integer), NULL);
}

bool native_check_works(void) {
  const uint64_t seven = 7, eight = 8;
  gj_cache* cache;
  gj_trace* trace;
  gj_hit* hit;
  gj_stats stats = {0};
  void* artifact;
  gj_cache_new(&(gj_host){.lower = lower}, NULL, &cache);
  gj_trace_new(cache, &trace);
  gj_hit_new(&hit);
  const gj_guard guard = {
      .source = gj_local(trace, "a"), .predicate = GJ_EQUALS, .value = gj_int(7)};
  gj_trace_guard(trace, &guard);
  gj_cache_add(cache, trace, &seven, 1, NULL, 0);
  gj_native_code_wait();
  gj_cache_stats(cache, &stats);
  const bool works = stats.native_entries == 1 &&
                     gj_cache_lookup(cache, &seven, 1, hit, &artifact) == GJ_OK &&
                     gj_cache_lookup(cache, &eight, 1, hit, &artifact) == GJ_MISS;
  gj_hit_free(hit);
  gj_trace_free(trace);
  gj_cache_free(cache);
  return works;
}
