// Times each workload four ways, then prints them side by side against the targets.

#include "dispatch.h"
#include "inlined.h"
#include "workload.h"

#include <deque>

namespace guardjit::bench {
namespace {

constexpr double kLeastOverInterpreter = 5;
constexpr double kMaxOverHand = 1.25;

using Make = std::unique_ptr<Workload> (*)(std::size_t);

/// Other programs only ever add time, so each benchmark counts by its fastest repetition.
class FastestReporter final : public benchmark::ConsoleReporter {
public:
  FastestReporter() : ConsoleReporter(OO_None) {}

  void ReportRuns(const std::vector<Run>& runs) override {
    const auto time = [](const Run& run) {
      return run.run_name.time_type.empty() ? run.GetAdjustedCPUTime() : run.GetAdjustedRealTime();
    };
    const Run& fastest = *std::ranges::min_element(runs, {}, time);
    if (fastest.run_type != Run::RT_Iteration)
      return;
    times[fastest.run_name.function_name] = time(fastest) * 1e-9;
    ConsoleReporter::ReportRuns({fastest});
  }

  Times times;
};

/// One workload at one size.
class Row {
public:
  Row(const std::string& name, Make make, std::size_t size)
      : name_(name), prefix_(fmt::format("{}/{}/", name, size)), workload_(make(size)),
        compile_time_(-orc::stats().compile_time), checker_(workload_->compile()),
        cache_(workload_->host) {
    compile_time_ += orc::stats().compile_time;
    const ir::Word* roots = workload_->roots.data();
    workload_->add_entry(cache_);

    const std::unique_ptr<Workload> spoilt = make(size);
    spoilt->spoil();
    if (spoilt->check_by_hand() || spoilt->compile().check(spoilt->roots.data()))
      throw Error(prefix_ + " passes on a changed value");

    add_check(prefix_ + "interpreter", [roots, interpreter = ir::Interpreter(checker_.program())] {
      return bool(interpreter.run(roots));
    });
    add_check(prefix_ + "native", [=, this] { return bool(checker_.check(roots)); });
    add_check(prefix_ + "hand", [workload = workload_.get()] { return workload->check_by_hand(); });
    add_check(prefix_ + "lookup", [this] { return bool(cache_.lookup(workload_->roots)); });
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
    print_line(
        name_, workload_->guards.size(), show_time(interpreter), show_time(native), show_time(hand),
        show_time(times.at(prefix_ + "lookup")),
        show_ratio(interpreter / native, interpreter >= kLeastOverInterpreter * native),
        show_ratio(native / hand, native <= kMaxOverHand * hand), show_time(compile_time_.count()),
        native < interpreter ? fmt::format("{:.0f}", compile_time_.count() / (interpreter - native))
                             : "never");
  }

private:
  template <class... Cells>
  static void print_line(const Cells&... cells) {
    fmt::print("{:<9} {:>6} {:>11} {:>9} {:>9} {:>9} {:>13} {:>11} {:>9} {:>10}\n", cells...);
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
  make_layers(0)->compile();

  std::deque<Row> rows;
  for (const auto& [name, make] : std::initializer_list<std::pair<const char*, Make>>{
           {"layers", make_layers}, {"irregular", make_irregular}, {"values", make_values}})
    for (const std::size_t size : {10, 100, 1'000, 10'000})
      rows.emplace_back(name, make, size);

  add_dispatch_benchmarks();
  add_jit_benchmarks();
  add_inlined_benchmarks();

  FastestReporter reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter);
  Row::print_header();
  for (const Row& row : rows)
    row.print(reporter.times);
  fmt::print(
      "\nTargets: native at least {}x the interpreter, and within {}x of hand-written code.\n"
      "Break-even: the calls after which native code has repaid its compile time.\n",
      kLeastOverInterpreter, kMaxOverHand);
  print_dispatch_summary(reporter.times);
  print_inlined_summary(reporter.times);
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
