// The code of docs/embedding.md: a traced function, and a backend.

#include <guardjit/jit.h>

#include <iostream>

using namespace guardjit;
using native::Value;
using trace::Var;

void run_own_host();

Var loss(const Var& x, const Var& target, const Var& settings) {
  const Var squares = (x - target) * (x - target);
  return settings["mean"] ? native::mean(squares) : native::sum(squares);
}

void run_traced() {
  const auto fast = jit(loss, {.name = "loss", .arguments = {"x", "target", "settings"}});
  const Value x = native::make_tensor(native::DType::Float64, {2}, {1, 3});
  for (const Value& settings : {Value::dict({{"mean", true}}), Value::dict({{"mean", false}})})
    for (const double target : {0.0, 1.0, 2.0})
      std::cout << native::tensor_text(fast(x, target, settings)) << '\n';
  for (const trace::Compile& compile : fast.compiles())
    std::cout << compile.text() << '\n';
}

trace::Kernel announce(trace::Program& program) {
  for (const graph::Node* node : program.graph().nodes()) {
    if (node->opcode() == graph::Opcode::CallFunction)
      std::cout << node->name() << " calls " << node->target() << '\n';
    if (node->opcode() != graph::Opcode::Placeholder)
      continue;
    const trace::NodeInfo& info = program.info(node);
    std::cout << node->name() << " is a " << to_string(info.kind);
    for (const trace::Size& size : info.sizes)
      std::cout << '[' << (size.symbol ? "any" : std::to_string(size.hint)) << ']';
    std::cout << '\n';
  }
  return trace::interpret(program);
}

void run_backend() {
  const auto fast =
      jit([](const Var& x) { return x * x + 1; }, {.arguments = {"x"}, .backend = announce});
  for (const std::int64_t rows : {2, 3, 4})
    fast(native::make_tensor(native::DType::Float64, {rows, 1}, std::vector<double>(rows)));
}

int main() {
  run_traced();
  run_backend();
  run_own_host();
}
