// Random programs give the same results eagerly and fused, on matrices of awkward shapes too.

#include "fuse.h"

#include <guardjit/jit.h>

#include <cmath>
#include <iostream>
#include <random>

namespace {

using namespace guardjit;
using namespace guardjit::native;

Var random_program(unsigned seed, std::vector<Var> values) {
  std::mt19937 random(seed);
  for (int i = 0; i < 12; ++i) {
    const Var a = values[random() % values.size()], b = values[random() % values.size()];
    const std::function<Var()> steps[] = {
        [&] { return a + b; },         [&] { return a * b; },        [&] { return 2 - a; },
        [&] { return a / b; },         [&] { return abs(a); },       [&] { return tanh(a); },
        [&] { return a - sum(b); },    [&] { return amax(a) * b; },  [&] { return a * (b > 0); },
        [&] { return sum(a, 0) + b; }, [&] { return a * b.size(0); }};
    values.push_back(steps[random() % std::size(steps)]());
  }
  return make_list({values.back(), values[values.size() - 2], sum(values[6]), amax(values[7])});
}

Value matrix(std::int64_t rows, std::int64_t columns, std::mt19937& random) {
  std::vector<double> values(rows * columns);
  std::ranges::generate(values, [&] { return std::normal_distribution()(random); });
  return make_tensor(DType::Float64, {rows, columns}, values);
}

bool agree(const Value& a, const Value& b) {
  const auto same = [](double x, double y) { return x == y || (std::isnan(x) && std::isnan(y)); };
  return a.as_tensor().sizes == b.as_tensor().sizes &&
         std::ranges::equal(to_doubles(a), to_doubles(b), same);
}

} // namespace

int main() {
  for (unsigned seed = 0; seed < 15; ++seed) {
    std::mt19937 random(seed);
    const auto program =
        jit([seed](const Var& x, const Var& y) { return random_program(seed, {x, y}); },
            {.backend = arrays::fuse, .dynamism = trace::Dynamism::Always, .full_graph = true});
    const Value with_nan = matrix(3, 9, random);
    data_of<double>(with_nan)[4] = std::nan("");
    const std::pair<Value, Value> inputs[] = {
        {matrix(3, 11, random), matrix(3, 11, random)},
        {matrix(2, 16, random), matrix(2, 16, random)},
        {matrix(1, 1, random), matrix(1, 1, random)},
        {with_nan, matrix(3, 9, random)},
        {matrix(4, 5, random), matrix(1, 5, random)},
        {matrix(4, 5, random), transpose(matrix(5, 4, random)).to<Value>()}};
    for (const auto& [x, y] : inputs) {
      if (!std::ranges::equal(program(x, y).items(), program.eager(x, y).items(), agree)) {
        std::cerr << "program " << seed << " differs on " << tensor_text(x) << '\n';
        return 1;
      }
    }
  }
}
