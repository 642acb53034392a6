// Our side of torch/graph.py, which does the same to the same graph with torch.fx.

#include <guardjit/graph/dead_code.h>
#include <guardjit/graph/lint.h>
#include <guardjit/graph/python.h>
#include <guardjit/graph/text.h>

#include <benchmark/benchmark.h>

namespace guardjit::bench {
namespace {

using namespace graph;

/// A chain of operators, overloads and methods, in which every fourth node is dead.
std::unique_ptr<Graph> make_graph(std::int64_t nodes) {
  auto graph = std::make_unique<Graph>();
  Node* x = graph->placeholder("x");
  Node* last = x;
  for (std::int64_t i = 0; i < nodes / 4; ++i) {
    Node* sum = graph->call_function("operator.add", {last, x});
    Node* scaled = graph->call_function("torch.ops.aten.mul.Tensor", {sum, i});
    graph->call_function("torch.relu", {scaled});
    last = graph->call_method("softmax", {scaled}, {{"dim", -1}});
  }
  graph->output(last);
  return graph;
}

/// Times `job` on a new graph each time. Freeing the graph and the result is left out on both
/// sides.
template <class Job>
void time_job(benchmark::State& state, Job job) {
  for ([[maybe_unused]] auto _ : state) {
    state.PauseTiming();
    {
      const std::unique_ptr<Graph> graph = make_graph(state.range());
      auto result = job(*graph, [&] { state.ResumeTiming(); });
      benchmark::DoNotOptimize(result);
      state.PauseTiming();
    }
    state.ResumeTiming();
  }
}

template <class Job>
void add_job(const char* name, Job job) {
  benchmark::RegisterBenchmark(name, [job](benchmark::State& state) { time_job(state, job); })
      ->Arg(100)
      ->Arg(100'000)
      ->Arg(1'000'000)
      ->Iterations(1);
}

/// For a job that needs no preparation.
template <class Job>
void add(const char* name, Job job) {
  add_job(name, [job](Graph& graph, auto start) {
    start();
    return job(graph);
  });
}

} // namespace
} // namespace guardjit::bench

int main(int argc, char** argv) {
  using namespace guardjit::bench;
  using guardjit::graph::Graph;
  add("build", [](Graph& graph) { return make_graph(std::int64_t(graph.size()) - 2); });
  add("lint", [](Graph& graph) { return lint(graph); });
  add("copy", [](Graph& graph) { return graph.clone(); });
  add("print", [](Graph& graph) { return to_text(graph); });
  add("source", [](Graph& graph) { return to_python(graph).value(); });
  add("dce", [](Graph& graph) { return eliminate_dead_code(graph).value(); });
  add_job("parse", [](Graph& graph, auto start) {
    const std::string text = to_text(graph);
    start();
    return guardjit::graph::parse_graph(text).value();
  });
  // Loads the registry, as the other side has imported torch.
  eliminate_dead_code(*make_graph(4)).value();
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
