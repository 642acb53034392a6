// Walks the graph with one loop open. A node joins that loop if it can. Any other runs before the
// loop, unless it needs one of the loop's results, and then the loop ends. Moving nodes so is right
// only if none has an effect.

#include "fuse.h"

#include "loop.h"

#include <guardjit/jit.h>
#include <guardjit/native/host.h>

namespace arrays {
namespace {

using namespace guardjit;
using graph::Node;
using native::DType;
using native::Value;
using trace::Var;
using Op = Step::Op;

/// A value for each node, by its id, and then the constants.
using Registers = std::vector<Var>;
/// Returns false if it cannot take these values.
using Stage = std::function<bool(Registers&)>;

std::size_t place_of(const Node* node) { return std::size_t(node->id()); }

Var constant_of(const graph::Argument& argument) {
  if (const auto* real = argument.get_if<double>())
    return *real;
  if (const auto* whole = argument.get_if<std::int64_t>())
    return *whole;
  if (const auto* truth = argument.get_if<bool>())
    return *truth;
  if (argument.object())
    return argument.object();
  return argument.is_none() ? Var() : Var(std::string(argument.string()));
}

/// The trace's guards leave two things open, which a loop checks by itself: that unrelated matrices
/// have one shape, and that the elements of their rows are adjacent.
orc::InlineCheck guards_of(const std::vector<Step>& steps) {
  native::NativeHost host;
  const Source first = Source::local("0");
  GuardsSet shapes = {ShapeExpr(first.size(0)) > 0, ShapeExpr(first.size(1)) > 0}, rows;
  for (std::ptrdiff_t i = 0; i < std::ranges::count(steps, Op::Load, &Step::op); ++i) {
    host.argument<native::TensorView>(std::to_string(i));
    const Source matrix = Source::local(std::to_string(i));
    for (const int dim : {0, 1})
      shapes.add(ShapeExpr(matrix.size(dim)) == first.size(dim));
    rows.add(ShapeExpr(matrix.stride(1)) == 1);
  }
  return orc::InlineCheck::build({{shapes}, {rows, orc::Between::NoChange}}, host).value();
}

Slot slot_of(const Var& tensor) {
  const native::TensorView& view = tensor.as<Value>().as_tensor();
  return {static_cast<double*>(data_of(view)), view.strides[0], &view};
}

/// `places` has the value that each step reads or makes.
bool run(const Loop& loop, const std::vector<Step>& steps, const std::vector<std::size_t>& places,
         Registers& registers) {
  std::vector<Slot> slots(steps.size());
  std::vector<double> numbers(steps.size());
  std::array<std::int64_t, 2> sizes = {};
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const Op op = steps[i].op;
    Var& value = registers[places[i]];
    if (op >= Op::Add && op < Op::Store)
      continue;
    if (op == Op::Splat && is_number(value.kind())) {
      slots[i].data = &(numbers[i] = value.as_float());
      continue;
    }
    if (op >= Op::Store)
      value = native::empty_tensor(DType::Float64, std::span(sizes).first(op == Op::Store ? 2 : 0));
    else if (op == Op::Load)
      sizes = {value.as<Value>().as_tensor().sizes[0], value.as<Value>().as_tensor().sizes[1]};
    slots[i] = slot_of(value);
  }

  const Outcome outcome = loop(sizes[0], sizes[1], slots.data());
  if (outcome != Outcome::ScatteredRows)
    return outcome == Outcome::Done;
  // The shapes are right, as theirs is the earlier side exit. So the loop can run on copies.
  std::vector<Var> copies;
  for (std::size_t i = 0; i < steps.size(); ++i)
    if (steps[i].op == Op::Load)
      slots[i] = slot_of(copies.emplace_back(native::clone(registers[places[i]])));
  return loop(sizes[0], sizes[1], slots.data()) == Outcome::Done;
}

class Fuser {
public:
  explicit Fuser(trace::Program& program)
      : registers(program.graph().id_limit()), program_(program) {
    for (const Node* node : program.graph().nodes()) {
      if (node->opcode() != graph::Opcode::CallFunction)
        continue;
      const std::optional<Op> op = fusable(node);
      if (must_end_loop(node, op))
        end_loop();
      op ? join_loop(node, *op) : call(node);
    }
    end_loop();
  }

  Registers registers;
  std::vector<Stage> stages;

private:
  /// The sizes while tracing of a float64 tensor. A number has none.
  std::optional<std::vector<std::int64_t>> sizes_of(const Node* node) {
    const trace::NodeInfo& info = program_.info(node);
    if (info.kind == trace::Kind::Tensor && DType(info.dtype) != DType::Float64)
      return std::nullopt;
    std::vector<std::int64_t> sizes;
    sizes.reserve(info.sizes.size());
    for (const trace::Size& size : info.sizes)
      sizes.push_back(size.hint);
    return sizes;
  }

  bool is_matrix(const Node* node) { return program_.info(node).sizes.size() == 2; }
  static bool is_reduction(Op op) { return op == Op::Sum || op == Op::Max; }
  /// The matrix whose elements a loop would visit.
  static const Node* domain(const Node* node, Op op) {
    return is_reduction(op) ? node->args()[0].node() : node;
  }

  std::optional<Op> fusable(const Node* node) {
    static const std::map<std::string_view, Op> ops = {
        {"native.add", Op::Add}, {"native.sub", Op::Sub}, {"native.mul", Op::Mul},
        {"native.div", Op::Div}, {"native.abs", Op::Abs}, {"native.sum", Op::Sum},
        {"native.amax", Op::Max}};
    const auto found = ops.find(node->target());
    if (found == ops.end() || !is_matrix(domain(node, found->second)))
      return std::nullopt;
    // A reduction must give one number, and only one number may be broadcast.
    if (is_reduction(found->second) && !program_.info(node).sizes.empty())
      return std::nullopt;
    for (const Node* input : node->inputs())
      if (const auto sizes = sizes_of(input);
          !sizes || (!sizes->empty() && sizes != sizes_of(domain(node, found->second))))
        return std::nullopt;
    return found->second;
  }

  bool must_end_loop(const Node* node, std::optional<Op> op) {
    for (const Node* input : node->inputs())
      if (members_.contains(input) && (!op || !is_matrix(input)))
        return true;
    return op && !members_.empty() && sizes_of(domain(node, *op)) != sizes_;
  }

  void join_loop(const Node* node, Op op) {
    sizes_ = sizes_of(domain(node, op));
    const std::size_t a = operand(node->args().front());
    const std::size_t b = is_reduction(op) ? a : operand(node->args().back());
    members_[node] = add({op, a, b}, place_of(node));
  }

  std::size_t operand(const graph::Argument& argument) {
    const Node* node = argument.node();
    const std::size_t from = place(argument);
    if (const auto known = std::ranges::find(places_, from); known != places_.end())
      return known - places_.begin();
    return add({node && is_matrix(node) ? Op::Load : Op::Splat}, from);
  }

  std::size_t add(Step step, std::size_t place) {
    steps_.push_back(step);
    places_.push_back(place);
    return steps_.size() - 1;
  }

  void end_loop() {
    if (members_.empty())
      return;
    const auto is_outside = [&](const Node* user) { return !members_.contains(user); };
    for (const Node* node : program_.graph().nodes())
      if (!is_outside(node) && is_matrix(node) && std::ranges::any_of(node->users(), is_outside))
        add({Op::Store, members_[node]}, place_of(node));
    stages.emplace_back(std::bind_front(run, Loop(steps_, guards_of(steps_)), steps_, places_));
    members_.clear();
    steps_.clear();
    places_.clear();
  }

  void call(const Node* node) {
    std::vector<std::size_t> places;
    for (const graph::Argument& argument : node->args())
      places.push_back(place(argument));
    stages.emplace_back(
        [op = program_.operator_of(node), places, to = place_of(node)](Registers& in) {
          std::vector<Var> arguments;
          arguments.reserve(places.size());
          for (const std::size_t place : places)
            arguments.push_back(in[place].borrow());
          in[to] = op->run(arguments);
          return true;
        });
  }

  std::size_t place(const graph::Argument& argument) {
    if (argument.node())
      return place_of(argument.node());
    registers.push_back(constant_of(argument));
    return registers.size() - 1;
  }

  trace::Program& program_;
  // The open loop: its nodes with their steps, and the shape that it runs over.
  std::map<const Node*, std::size_t> members_;
  std::optional<std::vector<std::int64_t>> sizes_;
  std::vector<Step> steps_;
  std::vector<std::size_t> places_;
};

} // namespace

trace::Kernel fuse(trace::Program& program) {
  trace::Kernel interpreted = trace::interpret(program);
  std::vector<std::size_t> inputs, outputs;
  for (const Node* node : program.graph().nodes()) {
    if (node->opcode() == graph::Opcode::Placeholder)
      inputs.push_back(place_of(node));
    else if (node->opcode() == graph::Opcode::Output)
      node->args()[0].for_each_node([&](const Node* out) { outputs.push_back(place_of(out)); });
    else if (const auto op = program.operator_of(node); op->writes || op->has_effect)
      return interpreted;
  }
  Fuser fuser(program);
  return [=, constants = std::move(fuser.registers),
          stages = std::move(fuser.stages)](trace::Args given, std::span<Var> results) {
    Registers registers = constants;
    for (std::size_t i = 0; i < inputs.size(); ++i)
      registers[inputs[i]] = given[i].borrow();
    if (!std::ranges::all_of(stages, [&](const Stage& stage) { return stage(registers); }))
      return interpreted(given, results);
    for (std::size_t i = 0; i < outputs.size(); ++i)
      results[i] = registers[outputs[i]];
  };
}

} // namespace arrays
