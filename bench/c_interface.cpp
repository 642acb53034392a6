// One hit through libguardjit.so, and one through a CodeCache, on the same check IR. Each cache has
// two entries, which compare the four words of an object.

#include "dispatch.h"

#include <guardjit/c.h>
#include <guardjit/dispatch/code_cache.h>

namespace guardjit::bench {
namespace {

constexpr std::int64_t kWords = 4;
constexpr std::int64_t kObjects[2][kWords] = {{1, 2, 3, 4}, {5, 6, 7, 8}};

class FromCpp {
public:
  FromCpp() {
    for (const auto& object : kObjects)
      (void)cache_.lookup_or_compile(std::array{ir::to_word(object)}, [&](TracingContext& trace) {
        for (std::int64_t i = 0; i < kWords; ++i)
          trace.add_guard(Source::local("a").item(i), Equals{object[i]});
        return 0;
      });
    orc::wait();
  }

  bool look_up(ir::Word root) { return bool(cache_.lookup({&root, 1})); }

private:
  struct ArrayHost final : Host {
    void lower(const Guard& guard, const GuardsSet& all, ir::Builder& out) const override {
      const Constant& value = std::get<Equals>(guard.predicate()).value;
      out.expect(lower_number(guard.source(), NumberType::Int, all, out),
                 out.constant(*value.get_if<std::int64_t>()));
    }
    ir::Operand lower_number(const Source& source, NumberType, const GuardsSet&,
                             ir::Builder& out) const override {
      return out.load(ir::Op::LoadI64, out.root(0), 8 * *source.key().get_if<std::int64_t>());
    }
  };

  CodeCache<int> cache_{std::make_shared<ArrayHost>()};
};

class FromC {
public:
  FromC() {
    gj_host host = {};
    host.lower = lower;
    gj_cache_new(&host, nullptr, &cache_);
    gj_hit_new(&hit_);
    for (const auto& object : kObjects)
      add_entry(object);
    gj_native_code_wait();
  }
  FromC(const FromC&) = delete;
  ~FromC() {
    gj_hit_free(hit_);
    gj_cache_free(cache_);
  }

  bool look_up(ir::Word root) {
    void* artifact = nullptr;
    return gj_cache_lookup(cache_, &root, 1, hit_, &artifact) == GJ_OK;
  }

private:
  static void lower(void*, const gj_guard* guard, gj_builder* out) {
    gj_step step;
    gj_source_step(guard->source, &step);
    gj_expect(out, gj_load(out, "load.i64", gj_root(out, 0), 8 * step.key.as.integer),
              gj_word(out, guard->value.as.integer), nullptr);
  }

  void add_entry(const std::int64_t* object) {
    gj_trace* trace = nullptr;
    gj_trace_new(cache_, &trace);
    for (std::int64_t i = 0; i < kWords; ++i) {
      gj_guard guard = {};
      guard.source = gj_item(trace, gj_local(trace, "a"), gj_int(i));
      guard.predicate = GJ_EQUALS;
      guard.value = gj_int(object[i]);
      gj_trace_guard(trace, &guard);
    }
    const ir::Word root = ir::to_word(object);
    const gj_status status = gj_cache_add(cache_, trace, &root, 1, nullptr, 0);
    gj_trace_free(trace);
    if (status != GJ_OK)
      throw Error(gj_last_error());
  }

  gj_cache* cache_ = nullptr;
  gj_hit* hit_ = nullptr;
};

/// A gj_hit that finds another entry than last time changes two reference counts.
template <class Cache>
void add_hits(const std::string& prefix) {
  const auto cache = std::make_shared<Cache>();
  add_check(prefix + "same", [=] { return cache->look_up(ir::to_word(kObjects[0])); });
  add_check(prefix + "turns",
            [=, turn = 0]() mutable { return cache->look_up(ir::to_word(kObjects[turn ^= 1])); });
}

} // namespace

void add_c_benchmarks() {
  add_hits<FromC>("c/");
  add_hits<FromCpp>("cpp/");
}

} // namespace guardjit::bench
