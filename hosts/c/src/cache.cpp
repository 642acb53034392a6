#include "cache.h"

#include "trace.h"

/// It shares the artifact and keeps no pin, which a longjmp would leave counted for ever.
struct gj_hit {
  std::shared_ptr<const void> artifact;
  std::uint64_t entry = 0;
};

namespace guardjit::c {
namespace {

/// Releases the embedder's artifact at the end.
struct Artifact {
  Artifact(std::shared_ptr<const CHost> host, void* data) : host(std::move(host)), data(data) {}
  Artifact(Artifact&&) = default;
  ~Artifact() {
    if (host && host->callbacks.release)
      host->callbacks.release(host->callbacks.data, data);
  }

  std::shared_ptr<const CHost> host;
  void* data;
  /// The artifact may read them after its entry is gone.
  std::shared_ptr<References> references;
};

WhileWaiting waiting_hook(const gj_host& host) {
  if (!host.while_waiting)
    return {};
  return [host](std::function<void()> wait) {
    const auto call = [](void* argument) { (*static_cast<std::function<void()>*>(argument))(); };
    host.while_waiting(host.data, call, &wait);
  };
}

CacheOptions options_from(const gj_cache_options& given, const gj_host& host) {
  CacheOptions options = {.budget = {given.budget_entries, given.budget_bytes},
                          .while_waiting = waiting_hook(host)};
  if (given.name)
    options.name = given.name;
  if (given.recompile_limit != 0)
    options.recompile_limit = given.recompile_limit;
  return options;
}

gj_status look_up(gj_cache& cache, Dispatcher::Roots roots, gj_hit& hit, void*& artifact) {
  bool is_full = false;
  const auto lease =
      cache.search(roots, [&](std::size_t entries) { is_full = cache.is_full(entries, 0); });
  if (!lease) {
    if (is_full)
      cache.refuse();
    return is_full ? GJ_FULL : GJ_MISS;
  }
  // A hit that finds the same entry again leaves alone the count that threads share.
  if (hit.artifact != lease->artifact) {
    hit.entry = number_of(lease->id);
    hit.artifact = lease->artifact;
  }
  artifact = static_cast<const Artifact*>(lease->artifact.get())->data;
  return GJ_OK;
}

gj_status add_entry(gj_cache& cache, gj_trace& trace, Dispatcher::Roots roots, Artifact owned,
                    std::size_t bytes) {
  trace.throw_if_failed();
  if (trace.host != cache.host)
    throw BadArgument("the trace is for another cache");
  trace.failure = std::make_exception_ptr(BadArgument("the trace has been added already"));
  owned.references = trace.references;
  auto artifact = std::make_shared<const Artifact>(std::move(owned));
  const auto hand_over = [&](TracingContext& context) {
    context.guards_context.guards = std::move(trace.guards);
    context.artifact_bytes = bytes;
    return artifact;
  };
  return cache.compile_entry(roots, hand_over, trace.references) ? GJ_OK : GJ_FULL;
}

template <class Result>
auto visitor_from(Result (*visit)(void*, uint64_t, uint64_t), void* data) {
  need(visit, "the visitor");
  return [=](ir::Word word, const std::optional<CompileId>& entry) {
    return visit(data, word, entry ? number_of(*entry) : GJ_NO_ENTRY);
  };
}

} // namespace

extern "C" {

gj_status gj_cache_new(const gj_host* host, const gj_cache_options* options, gj_cache** cache) {
  return hand_out(cache, [&] {
    auto wrapped = std::make_shared<const CHost>(need(host, "the host"));
    return new gj_cache(std::move(wrapped),
                        options_from(options ? *options : gj_cache_options(), *host));
  });
}

void gj_cache_free(gj_cache* cache) { delete cache; }

gj_status gj_trace_new(gj_cache* cache, gj_trace** trace) {
  return hand_out(trace, [&] {
    return new gj_trace{{}, need(cache, "the cache").host, cache->open_references()};
  });
}

void gj_trace_free(gj_trace* trace) { delete trace; }

gj_status gj_hit_new(gj_hit** hit) {
  return hand_out(hit, [] { return new gj_hit; });
}

void gj_hit_release(gj_hit* hit) {
  if (hit)
    hit->artifact.reset();
}

void gj_hit_free(gj_hit* hit) { delete hit; }

gj_status gj_hit_entry(const gj_hit* hit, uint64_t* entry) {
  return status_of([&] {
    if (!need(hit, "the hit").artifact)
      throw BadArgument("the hit holds no entry");
    need(entry, "the place for the entry") = hit->entry;
  });
}

gj_status gj_cache_lookup(gj_cache* cache, const uint64_t* roots, size_t root_count, gj_hit* hit,
                          void** artifact) {
  const gj_status status = status_of([&] {
    need(artifact, "the place for the artifact") = nullptr;
    return look_up(need(cache, "the cache"), need_array(roots, root_count, "the roots"),
                   need(hit, "the hit"), *artifact);
  });
  if (status != GJ_OK)
    gj_hit_release(hit);
  return status;
}

gj_status gj_cache_add(gj_cache* cache, gj_trace* trace, const uint64_t* roots, size_t root_count,
                       void* artifact, size_t artifact_bytes) {
  return status_of([&] {
    Artifact owned(need(cache, "the cache").host, artifact);
    return add_entry(*cache, need(trace, gj_trace::kName),
                     need_array(roots, root_count, "the roots"), std::move(owned), artifact_bytes);
  });
}

gj_status gj_cache_invalidate(gj_cache* cache, uint64_t entry) {
  return status_of([&]() -> gj_status {
    for (const EntryStats& each : need(cache, "the cache").entries())
      if (number_of(each.id) == entry && cache->invalidate(each.id))
        return GJ_OK;
    return GJ_MISS;
  });
}

gj_status gj_cache_clear(gj_cache* cache) {
  return status_of([&] { need(cache, "the cache").clear(); });
}

gj_status gj_cache_visit_references(gj_cache* cache, void (*visit)(void*, uint64_t, uint64_t),
                                    void* data) {
  return status_of([&] { need(cache, "the cache").visit_references(visitor_from(visit, data)); });
}

gj_status gj_cache_update_references(gj_cache* cache, uint64_t (*moved)(void*, uint64_t, uint64_t),
                                     void* data) {
  return status_of([&] { need(cache, "the cache").update_references(visitor_from(moved, data)); });
}

gj_status gj_native_code_enable(bool enabled) {
  return status_of([&] { orc::set_enabled(enabled); });
}

gj_status gj_native_code_wait() { return status_of(orc::wait); }

} // extern "C"
} // namespace guardjit::c
