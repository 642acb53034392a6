#pragma once

#include <guardjit/trace/var.h>

#include <deque>
#include <map>

namespace guardjit::trace {

class Gradients;

/// What one call of a forward leaves for its backward.
class Context {
public:
  /// The last call wins.
  void save(std::vector<Var> values) { saved_ = std::move(values); }
  const std::vector<Var>& saved() const { return saved_; }
  bool needs_input_grad(std::size_t input) const { return inputs_.at(input).has_value(); }
  /// No gradient flows back through this output.
  void mark_non_differentiable(std::size_t output) { non_differentiable_.push_back(output); }
  /// Runs once every backward of this pass has. Throws Error outside a backward.
  void queue_callback(std::function<void()> callback) const;

  std::map<std::string, Var> attributes;

private:
  friend Gradients;

  std::vector<Var> saved_;
  std::vector<std::optional<std::size_t>> inputs_;
  std::vector<std::size_t> non_differentiable_;
  std::deque<std::function<void()>>* queue_ = nullptr;
};

/// An operation with its own derivative. Traces go into both halves.
struct Differentiable {
  std::string name;
  std::function<std::vector<Var>(Context&, Args inputs)> forward;
  /// Takes a gradient per output and gives one per input. None stands for zero.
  std::function<std::vector<Var>(const Context&, Args gradients)> backward;
};

/// Records calls of Differentiables, to run their backwards in reverse. Made inside a traced
/// function, it puts both passes in one graph.
class Gradients {
public:
  /// A Var converts to one that needs no gradient.
  struct Value {
    Value(Var var) : var(std::move(var)) {}

    Var var;

  private:
    friend Gradients;
    const Gradients* owner = nullptr;
    std::optional<std::size_t> slot;
  };

  Gradients() = default;
  Gradients(const Gradients&) = delete;
  Gradients& operator=(const Gradients&) = delete;

  /// An input that needs a gradient.
  Value watch(Var input);
  /// Records nothing unless an input needs a gradient.
  std::vector<Value> apply(const Differentiable& op, const std::vector<Value>& inputs);
  /// Finds the gradients afresh, given that of `output`, then runs the queued callbacks in order.
  void backward(const Value& output, const Var& gradient, Where where = Where::current());
  /// None if no gradient reached it.
  Var gradient(const Value& value) const;

private:
  struct Call {
    Differentiable op;
    Context context;
    /// Its outputs have the slots from this one on.
    std::size_t first;
    std::size_t outputs;
  };

  std::optional<std::size_t> slot_of(const Value& value) const;
  void propagate(const Call& call, Where where);

  std::deque<Call> calls_;
  std::vector<Var> gradients_;
};

} // namespace guardjit::trace
