#pragma once

#include <guardjit/c.h>

#include <gmock/gmock.h>

#include <atomic>
#include <functional>

namespace guardjit::testing {

using ::testing::HasSubstr;
using Words = std::vector<std::uint64_t>;

struct Hit {
  Hit() { EXPECT_EQ(gj_hit_new(&handle), GJ_OK); }
  Hit(const Hit&) = delete;
  ~Hit() { gj_hit_free(handle); }

  gj_hit* handle = nullptr;
};

/// A cache and its host. The locals a, b and c are roots 0, 1 and 2, and `a[i]` is a word of the
/// array at that address. An artifact is a number on the heap.
class Machine {
public:
  explicit Machine(gj_cache_options options = {"f", 0, 0, 0}) {
    gj_host host = {};
    host.data = this;
    host.lower = [](void* data, const gj_guard* guard, gj_builder* out) {
      static_cast<Machine*>(data)->lower(*guard, out);
    };
    host.lower_number = [](void*, const gj_source* source, gj_kind, gj_builder* out) {
      return read(source, out);
    };
    host.watchpoint_of = [](void* data, std::uint64_t) {
      return static_cast<Machine*>(data)->watchpoint;
    };
    host.release = [](void* data, void* artifact) {
      --static_cast<Machine*>(data)->live;
      delete static_cast<std::int64_t*>(artifact);
    };
    host.while_waiting = [](void* data, void (*wait)(void*), void* argument) {
      ++static_cast<Machine*>(data)->waits;
      wait(argument);
    };
    EXPECT_EQ(gj_cache_new(&host, &options, &cache), GJ_OK);
  }
  Machine(const Machine&) = delete;
  ~Machine() {
    gj_cache_free(cache);
    gj_hit_release(hit.handle);
    EXPECT_EQ(live, 0);
  }

  static gj_value read(const gj_source* source, gj_builder* out) {
    gj_step step, base;
    gj_source_step(source, &step);
    if (step.access == GJ_LOCAL)
      return gj_root_bits(out, step.key.as.string.bytes[0] - 'a');
    gj_source_step(step.base, &base);
    const gj_value array = gj_watched(out, gj_root(out, base.key.as.string.bytes[0] - 'a'));
    return gj_load(out, "load.i64", array, 8 * step.key.as.integer);
  }

  static void compare(const gj_guard& guard, gj_builder* out) {
    const gj_aspect aspect = {"{value}", gj_show_int, false};
    gj_expect(out, read(guard.source, out),
              guard.value.kind == GJ_REFERENCE ? gj_load_reference(out, guard.value.as.reference)
                                               : gj_word(out, guard.value.as.integer),
              &aspect);
  }

  static gj_guard guard_of(const gj_source* source, gj_predicate predicate,
                           gj_constant value = {}) {
    return {source, predicate, value, false, nullptr, nullptr, 0};
  }

  static gj_status equals(gj_trace* trace, const gj_source* source, gj_constant value) {
    const gj_guard guard = guard_of(source, GJ_EQUALS, value);
    return gj_trace_guard(trace, &guard);
  }

  /// Adds an entry with the guards that `trace_it` installs. Its artifact is the first root.
  gj_status add(const Words& roots, const std::function<void(gj_trace*)>& trace_it,
                std::size_t bytes = 0) {
    gj_trace* trace = nullptr;
    EXPECT_EQ(gj_trace_new(cache, &trace), GJ_OK);
    trace_it(trace);
    const gj_status status = add(trace, roots, bytes);
    gj_trace_free(trace);
    return status;
  }

  gj_status add(gj_trace* trace, const Words& roots, std::size_t bytes = 0) {
    ++live;
    return gj_cache_add(cache, trace, roots.data(), roots.size(),
                        new std::int64_t(std::int64_t(roots.at(0))), bytes);
  }

  /// Adds an entry that is specialised on `a`.
  gj_status add(std::int64_t a, std::size_t bytes = 0) {
    return add(
        {std::uint64_t(a)}, [&](gj_trace* t) { equals(t, gj_local(t, "a"), gj_int(a)); }, bytes);
  }

  /// Gives the artifact, or else the status less 100.
  std::int64_t look_up(const Words& roots, const Hit& holder) const {
    void* artifact = nullptr;
    const gj_status status =
        gj_cache_lookup(cache, roots.data(), roots.size(), holder.handle, &artifact);
    return status == GJ_OK ? *static_cast<std::int64_t*>(artifact) : status - 100;
  }
  std::int64_t look_up(const Words& roots) const { return look_up(roots, hit); }
  static constexpr std::int64_t kMiss = GJ_MISS - 100, kFull = GJ_FULL - 100,
                                kFailed = GJ_FAILED - 100;

  std::string explain(const Words& roots, gj_format format = GJ_TEXT) const {
    char* text = nullptr;
    EXPECT_EQ(gj_cache_explain(cache, roots.data(), roots.size(), format, &text), GJ_OK);
    const std::string copy = text ? text : "";
    std::free(text);
    return copy;
  }

  gj_stats stats() const {
    gj_stats stats = {};
    EXPECT_EQ(gj_cache_stats(cache, &stats), GJ_OK);
    return stats;
  }

  std::function<void(const gj_guard&, gj_builder*)> lower = compare;
  gj_watchpoint* watchpoint = nullptr;
  std::atomic<int> live = 0, waits = 0;
  gj_cache* cache = nullptr;
  Hit hit;
};

inline gj_cache_options options_with(std::size_t limit, std::size_t entries,
                                     std::size_t bytes = 0) {
  return {"f", limit, entries, bytes};
}

/// Whether a call gave this error, with `part` in its message.
inline ::testing::AssertionResult fails_with(gj_status status, gj_status wanted, const char* part) {
  if (status == wanted && std::string_view(gj_last_error()).find(part) != std::string_view::npos)
    return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "status " << status << ": " << gj_last_error();
}

} // namespace guardjit::testing
