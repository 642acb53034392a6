// Our side of torch/guards_set.py, which does the same with PyTorch's GuardsSet.

#include <guardjit/context/guards_context.h>

#include <benchmark/benchmark.h>

namespace guardjit::bench {
namespace {

std::vector<Guard> make_guards(const char* root, std::int64_t count) {
  std::vector<Guard> guards;
  guards.reserve(count);
  for (std::int64_t i = 0; i < count; ++i)
    guards.emplace_back(Source::local(root).attr("a" + std::to_string(i)), TypeIs{"int"});
  return guards;
}

void add(benchmark::State& state) {
  std::vector<Guard> guards;
  GuardsSet set;
  for ([[maybe_unused]] auto _ : state) {
    state.PauseTiming();
    set = {};
    guards = make_guards("x", state.range());
    state.ResumeTiming();
    for (Guard& guard : guards)
      set.add(std::move(guard));
  }
}
BENCHMARK(add)->Arg(100)->Arg(10'000)->Arg(100'000)->Iterations(5);

/// A tracer's attempt: checkpoint, ten new guards, their difference, and back.
void attempt(benchmark::State& state) {
  GuardsContext context;
  for (Guard& guard : make_guards("x", state.range()))
    context.guards.add(std::move(guard));
  context.checkpoint();
  const std::vector<Guard> tried = make_guards("y", 10);
  for ([[maybe_unused]] auto _ : state) {
    const auto before = context.checkpoint();
    for (const Guard& guard : tried)
      context.guards.add(guard);
    benchmark::DoNotOptimize(context.checkpoint().diff(before));
    context.restore(before);
  }
}
BENCHMARK(attempt)->Arg(100)->Arg(10'000)->Arg(100'000)->Iterations(2000);

} // namespace
} // namespace guardjit::bench

BENCHMARK_MAIN();
