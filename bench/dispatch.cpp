#include "dispatch.h"

#include "workload.h"

#include <guardjit/native/cache.h>

#include <thread>

namespace guardjit::bench {
namespace {

using namespace native;

/// How many times as long one benchmark may take as another.
struct Target {
  const char* title;
  const char* slower;
  const char* faster;
  double ratio;
  enum : std::uint8_t { AtLeast, AtMost } bound;
};

constexpr Target kTargets[] = {
    {"10,000 guards: full check / watched hit", "watched/full", "watched/lookup", 50,
     Target::AtLeast},
    {"hit among 256 entries / 1 entry", "entries/256", "entries/1", 2, Target::AtMost},
    {"time per lookup: 1 thread / 2 threads", "threads/1", "threads/2", 1.8, Target::AtLeast},
    {"hit through jit / check and call by hand", "jit/hit", "jit/hand", 2, Target::AtMost},
    {"hit from C / from C++, same entry", "c/same", "cpp/same", 1.5, Target::AtMost},
    {"hit from C / from C++, entries in turn", "c/turns", "cpp/turns", 2, Target::AtMost},
};

/// A cache whose one entry has learnt what it can skip.
std::shared_ptr<CodeCache<int>> warm_cache(const Workload& workload) {
  auto cache = std::make_shared<CodeCache<int>>(workload.host);
  workload.add_entry(*cache);
  for (int call = 0; call < 16; ++call)
    (void)cache->lookup(workload.roots);
  return cache;
}

void add_watched() {
  const std::unique_ptr<Workload> spoilt = make_watched_layers(10'000);
  const auto stale = warm_cache(*spoilt);
  spoilt->spoil();
  if (stale->lookup(spoilt->roots))
    throw Error("a watched entry passes on a changed value");

  const std::shared_ptr<Workload> workload = make_watched_layers(10'000);
  const auto cache = warm_cache(*workload);
  const auto full = std::make_shared<Checker>(workload->compile());
  add_check("watched/full", [=] { return bool(full->check(workload->roots.data())); });
  add_check("watched/lookup", [=] { return bool(cache->lookup(workload->roots)); });
}

/// A kernel for each of `count` batch sizes. Calls take the inputs in turn.
class Rotation {
public:
  explicit Rotation(std::size_t count) : cache_("x", "training", {}, {.recompile_limit = count}) {
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      inputs_[i] = TensorView::contiguous(DType::Float16, {std::int64_t(1 + i % count), 512});
      (void)cache_.lookup_or_compile(inputs_[i], false, [&](TracingContext& trace) {
        trace.add_guard(Source::local("x"), same_tensor(inputs_[i]));
        trace.add_guard(Source::local("training"), Equals{false});
        return 0;
      });
    }
    orc::wait();
  }

  bool look_up(std::size_t turn) {
    return bool(cache_.lookup(inputs_[turn % inputs_.size()], false));
  }

private:
  Cache<int(const TensorView&, bool)> cache_;
  std::array<TensorView, 256> inputs_;
};

void add_entries(std::size_t count) {
  add_check(fmt::format("entries/{}", count),
            [rotation = std::make_shared<Rotation>(count), turn = std::size_t(0)]() mutable {
              return rotation->look_up(turn++);
            });
}

/// With threads of its own, as versions of the library disagree on what time its threads report.
void add_threads(int count) {
  constexpr std::int64_t kLookups = 2'000'000;
  const auto work = [rotation = std::make_shared<Rotation>(1)] {
    for (std::int64_t turn = 0; turn < kLookups; ++turn)
      benchmark::DoNotOptimize(rotation->look_up(turn));
  };
  add_benchmark(fmt::format("threads/{}", count), [=](benchmark::State& state) {
    while (state.KeepRunningBatch(count * kLookups)) {
      std::vector<std::jthread> threads(count);
      for (std::jthread& thread : threads)
        thread = std::jthread(work);
    }
  })->UseRealTime();
}

} // namespace

void add_dispatch_benchmarks() {
  add_watched();
  add_entries(1);
  add_entries(256);
  add_threads(1);
  add_threads(2);
  add_c_benchmarks();
}

void print_dispatch_summary(const Times& times) {
  fmt::print("\n");
  for (const Target& target : kTargets) {
    if (!times.contains(target.slower) || !times.contains(target.faster))
      continue;
    const double slower = times.at(target.slower), faster = times.at(target.faster);
    const double ratio = slower / faster;
    const bool at_least = target.bound == Target::AtLeast;
    fmt::print("{:<40} {:>9} / {:>8} {:>13}  target: at {} {}x\n", target.title, show_time(slower),
               show_time(faster),
               show_ratio(ratio, at_least ? ratio >= target.ratio : ratio <= target.ratio),
               at_least ? "least" : "most", target.ratio);
  }
}

} // namespace guardjit::bench
