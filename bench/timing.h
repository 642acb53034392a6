#pragma once

#include <guardjit/result.h>

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <map>

namespace guardjit::bench {

/// Seconds, by benchmark name.
using Times = std::map<std::string, double>;

template <class Body>
auto* add_benchmark(const std::string& name, const Body& body) {
  return benchmark::RegisterBenchmark(name.c_str(), body)->MinTime(0.06)->Repetitions(9);
}

/// Times a check that must pass.
template <class Check>
void add_check(const std::string& name, Check check) {
  if (!check())
    throw Error(name + " fails on the traced value");
  add_benchmark(name, [check = std::move(check)](benchmark::State& state) mutable {
    for ([[maybe_unused]] auto _ : state)
      benchmark::DoNotOptimize(check());
  });
}

inline std::string show_time(double seconds) {
  return seconds < 1e-6   ? fmt::format("{:.1f} ns", seconds * 1e9)
         : seconds < 1e-3 ? fmt::format("{:.2f} us", seconds * 1e6)
                          : fmt::format("{:.1f} ms", seconds * 1e3);
}

inline std::string show_ratio(double value, bool meets_target) {
  return fmt::format("{:.2f}x {:4}", value, meets_target ? "ok" : "MISS");
}

} // namespace guardjit::bench
