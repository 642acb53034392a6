// Times each workload four ways, then prints them side by side against the targets.

#include "workload.h"

#include <guardjit/dispatch/code_cache.h>

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <deque>

namespace guardjit::bench {
namespace {

constexpr double kLeastOverInterpreter = 5;
constexpr double kMostOverHand = 1.25;

/// Seconds, by benchmark name.
using Times = std::map<std::string, double>;
using Make = std::unique_ptr<Workload> (*)(std::size_t);

/// Other programs only ever add time, so each benchmark counts by its fastest repetition.
class FastestReporter final : public benchmark::ConsoleReporter {
public:
  FastestReporter() : ConsoleReporter(OO_None) {}

  void ReportRuns(const std::vector<Run>& runs) override {
    const Run& fastest = *std::ranges::min_element(runs, {}, &Run::GetAdjustedCPUTime);
    if (fastest.run_type != Run::RT_Iteration)
      return;
    times[fastest.run_name.function_name] = fastest.GetAdjustedCPUTime() * 1e-9;
    ConsoleReporter::ReportRuns({fastest});
  }

  Times times;
};

std::string show_time(double seconds) {
  return seconds < 1e-6   ? fmt::format("{:.1f} ns", seconds * 1e9)
         : seconds < 1e-3 ? fmt::format("{:.2f} us", seconds * 1e6)
                          : fmt::format("{:.1f} ms", seconds * 1e3);
}

Checker compiled(const Workload& workload) {
  Checker checker(build_program(workload.guards, *workload.host).value());
  jit::wait();
  if (!checker.is_native())
    throw Error("there is no native code to time: " + jit::stats().last_error);
  return checker;
}

/// One workload at one size.
class Row {
public:
  Row(const std::string& name, Make make, std::size_t size)
      : name_(name), prefix_(fmt::format("{}/{}/", name, size)), workload_(make(size)),
        compile_time_(-jit::stats().compile_time), checker_(compiled(*workload_)),
        cache_(workload_->host) {
    compile_time_ += jit::stats().compile_time;
    const ir::Word* roots = workload_->roots.data();
    (void)cache_.lookup_or_compile(workload_->roots, [&](TracingContext& trace) {
      for (const Guard& guard : workload_->guards)
        trace.add_guard(guard);
      return 0;
    });

    const std::unique_ptr<Workload> spoilt = make(size);
    spoilt->spoil();
    if (spoilt->check_by_hand() || compiled(*spoilt).check(spoilt->roots.data()))
      throw Error(prefix_ + " passes on a changed value");

    add("interpreter", [=, this] { return bool(checker_.interpret(roots)); });
    add("native", [=, this] { return bool(checker_.check(roots)); });
    add("hand", [workload = workload_.get()] { return workload->check_by_hand(); });
    add("lookup", [this] { return bool(cache_.lookup(workload_->roots)); });
  }

  static void print_header() {
    fmt::print("\n");
    print_line("workload", "guards", "interpreter", "native", "by hand", "cache hit",
               "interp/native", "native/hand", "compile", "break-even");
  }

  /// Prints nothing if a filter left some of the row out.
  void print(const Times& times) const {
    for (const char* way : {"interpreter", "native", "hand", "lookup"})
      if (!times.contains(prefix_ + way))
        return;
    const double interpreter = times.at(prefix_ + "interpreter");
    const double native = times.at(prefix_ + "native");
    const double hand = times.at(prefix_ + "hand");
    const auto ratio = [](double value, bool met) {
      return fmt::format("{:.2f}x {:4}", value, met ? "ok" : "MISS");
    };
    print_line(
        name_, workload_->guards.size(), show_time(interpreter), show_time(native), show_time(hand),
        show_time(times.at(prefix_ + "lookup")),
        ratio(interpreter / native, interpreter >= kLeastOverInterpreter * native),
        ratio(native / hand, native <= kMostOverHand * hand), show_time(compile_time_.count()),
        native < interpreter ? fmt::format("{:.0f}", compile_time_.count() / (interpreter - native))
                             : "never");
  }

private:
  template <class... Cells>
  static void print_line(const Cells&... cells) {
    fmt::print("{:<9} {:>6} {:>11} {:>9} {:>9} {:>9} {:>13} {:>11} {:>9} {:>10}\n", cells...);
  }

  template <class Check>
  void add(const char* way, Check check) {
    if (!check())
      throw Error(prefix_ + way + " fails on the traced value");
    const auto time = [check](benchmark::State& state) {
      for ([[maybe_unused]] auto _ : state)
        benchmark::DoNotOptimize(check());
    };
    benchmark::RegisterBenchmark((prefix_ + way).c_str(), time)->MinTime(0.06)->Repetitions(9);
  }

  std::string name_;
  std::string prefix_;
  std::unique_ptr<Workload> workload_;
  std::chrono::duration<double> compile_time_;
  Checker checker_;
  CodeCache<int> cache_;
};

void run() {
  // LLVM starts up once per process, which is no row's cost.
  compiled(*make_layers(0));

  std::deque<Row> rows;
  for (const auto& [name, make] : std::initializer_list<std::pair<const char*, Make>>{
           {"layers", make_layers}, {"irregular", make_irregular}, {"values", make_values}})
    for (const std::size_t size : {10, 100, 1'000, 10'000})
      rows.emplace_back(name, make, size);

  FastestReporter reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter);
  Row::print_header();
  for (const Row& row : rows)
    row.print(reporter.times);
  fmt::print(
      "\nTargets: native at least {}x the interpreter, and within {}x of hand-written code.\n"
      "Break-even: the calls after which native code has repaid its compile time.\n",
      kLeastOverInterpreter, kMostOverHand);
}

} // namespace
} // namespace guardjit::bench

int main(int argc, char** argv) {
  // Interleaved, a noisy second cannot spoil every repetition of one benchmark.
  std::string interleave = "--benchmark_enable_random_interleaving=true";
  std::vector<char*> arguments(argv, argv + argc);
  arguments.insert(arguments.begin() + 1, interleave.data());
  benchmark::Initialize(&++argc, arguments.data());
  if (benchmark::ReportUnrecognizedArguments(argc, arguments.data()))
    return 2;
  try {
    guardjit::bench::run();
  } catch (const guardjit::Error& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}
