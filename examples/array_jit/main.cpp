// Solves the Gray-Scott reaction-diffusion equations on several grids and with several settings,
// eagerly and compiled. It fails unless the two agree to the last bit. With --time, it times them.

#include "fuse.h"

#include <guardjit/jit.h>

#include <ctime>
#include <iostream>

namespace {

using namespace guardjit;
using namespace guardjit::native;

/// A matrix with a border taken from its opposite edges, so that the grid wraps around.
Var wrap_around(trace::Args x) {
  const Var grid = x[0].as<Value>().as_tensor().strides[1] == 1 ? x[0] : clone(x[0]);
  const TensorView& from = grid.as<Value>().as_tensor();
  const std::int64_t rows = from.sizes[0], columns = from.sizes[1];
  const Value result = empty_tensor(DType::Float64, std::array{rows + 2, columns + 2});
  for (std::int64_t row = 0; row < rows + 2; ++row) {
    const double* in =
        static_cast<double*>(data_of(from)) + (row + rows - 1) % rows * from.strides[0];
    double* out = data_of<double>(result) + row * (columns + 2);
    std::copy_n(in, columns, out + 1);
    out[0] = out[columns];
    out[columns + 1] = out[1];
  }
  return result;
}

void check_grid(trace::Args x) {
  if (dtype_of(x[0]) != DType::Float64 || x[0].rank() != 2 || x[0].size(0) * x[0].size(1) == 0)
    throw trace::Exception("ValueError", {"expected a matrix of float64, with elements"});
}

trace::TensorInfo bordered_shape(trace::Args x) {
  return {.dtype = std::int32_t(DType::Float64), .sizes = {x[0].size(0) + 2, x[0].size(1) + 2}};
}

const Var with_border = trace::make_operator({.name = "arrays.with_border",
                                              .run = wrap_around,
                                              .check = check_grid,
                                              .infer = bordered_shape});

Var laplacian(const Var& grid, bool nine_point) {
  const Var padded = with_border(grid);
  const auto at = [&](int row, int column) {
    return slice(slice(padded, 0, row, grid.size(0) + row), 1, column, grid.size(1) + column);
  };
  const Var sides = at(0, 1) + at(2, 1) + at(1, 0) + at(1, 2);
  if (!nine_point)
    return sides - 4 * grid;
  return (4 * sides + at(0, 0) + at(0, 2) + at(2, 0) + at(2, 2) - 20 * grid) / 6;
}

/// One step of time. It gives the two fields, how fast `v` still changes, and how much there is.
Var step(const Var& u, const Var& v, const Var& settings) {
  const bool nine_point = bool(settings.attr("nine_point"));
  const Var spread_u = 0.16 * laplacian(u, nine_point);
  const Var spread_v = 0.08 * laplacian(v, nine_point);
  const Var feed = settings.attr("feed"), reaction = u * v * v;
  const Var du = spread_u - reaction + feed * (1 - u);
  const Var dv = spread_v + reaction - (feed + settings.attr("kill")) * v;
  const Var next_v = v + dv;
  return make_list({u + du, next_v, amax(abs(dv)), sum(next_v)});
}

struct Run {
  std::int64_t rows, columns;
  double feed, kill;
  bool nine_point;
};

constexpr Run kJob[] = {
    {128, 128, 0.035, 0.065, false}, {128, 128, 0.055, 0.062, false},
    {128, 128, 0.025, 0.055, false}, {200, 300, 0.035, 0.060, false},
    {61, 97, 0.030, 0.062, false},   {400, 400, 0.040, 0.060, false},
    {256, 256, 0.040, 0.060, true},  {90, 333, 0.022, 0.051, true},
};

/// `inside` on a patch in the middle.
Value field(const Run& run, double outside, double inside) {
  std::vector<double> values(run.rows * run.columns, outside);
  for (std::int64_t row = run.rows / 2 - 5; row < run.rows / 2 + 5; ++row)
    std::fill_n(&values[row * run.columns + run.columns / 2 - 7], 14, inside);
  return make_tensor(DType::Float64, {run.rows, run.columns}, values);
}

struct Outcome {
  std::vector<std::vector<double>> results;
  /// Of the processor, on all threads.
  double seconds;
};

Outcome solve(int steps, const auto& advance) {
  static const auto type = Class::make("Settings", {"feed", "kill", "nine_point"});
  Outcome outcome;
  const std::clock_t start = std::clock();
  for (const Run& run : kJob) {
    const Value settings = Value::object(
        type, {{"feed", run.feed}, {"kill", run.kill}, {"nine_point", run.nine_point}});
    Value state = Value::list({field(run, 1, 0.5), field(run, 0, 0.25)});
    for (int i = 0; i < steps; ++i)
      state = advance(state[0], state[1], settings);
    for (const Value& result : state.items())
      outcome.results.push_back(to_doubles(result));
  }
  outcome.seconds = double(std::clock() - start) / CLOCKS_PER_SEC;
  return outcome;
}

} // namespace

int main(int count, char** arguments) {
  const bool is_timed = count == 2 && arguments[1] == std::string_view("--time");
  if (count > 1 && !is_timed) {
    std::cerr << "usage: array_jit [--time]\n";
    return 2;
  }
  const auto solver = jit(step, {.name = "step",
                                 .arguments = {"u", "v", "settings"},
                                 .backend = arrays::fuse,
                                 .full_graph = true});
  const int steps = is_timed ? 1000 : 100;
  const Outcome eager = solve(steps, [&](const auto&... x) { return solver.eager(x...); });
  const Outcome compiled = solve(steps, solver);

  for (const trace::Compile& compile : solver.compiles())
    std::cout << compile.text() << '\n';
  const bool agree = compiled.results == eager.results;
  std::cout << std::size(kJob) * steps << " calls, " << solver.stats().compiles << " compiles, "
            << (agree ? "equal" : "different") << " results\n";
  if (is_timed)
    std::cout << "eager " << eager.seconds << " s, compiled " << compiled.seconds
              << " s with compile time: " << eager.seconds / compiled.seconds << " times as fast\n";
  return agree ? 0 : 1;
}
