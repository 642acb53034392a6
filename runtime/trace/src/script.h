#pragma once

#include <guardjit/trace/backend.h>

#include <alloca.h>

namespace guardjit::trace {

/// Straight-line calls on a frame of registers, of which the first hold the inputs.
class Script {
public:
  /// A register, or if negative the complement of a constant's position.
  using Slot = std::int32_t;

  explicit Script(std::size_t inputs) : inputs_(inputs), registers_(inputs) {}

  Slot constant(const Var& value) {
    constants_.push_back(value);
    return ~Slot(constants_.size() - 1);
  }
  /// The first of `count` new registers.
  Slot allocate(std::size_t count = 1) {
    return Slot(std::exchange(registers_, registers_ + count));
  }

  void add(Kernel kernel, std::vector<Slot> operands, Slot first_result, std::size_t results) {
    most_operands_ = std::max(most_operands_, operands.size());
    calls_.push_back({std::move(kernel), std::move(operands), first_result, results});
  }
  template <std::invocable<Args> Function>
  void add(Function function, std::vector<Slot> operands, Slot result) {
    add([f = std::move(function)](Args x, std::span<Var> out) { out[0] = f(x); },
        std::move(operands), result, 1);
  }

  std::size_t size() const { return calls_.size(); }

  /// Returns `use(frame)`. `input(i)` borrows an input.
  template <class Input, class Use>
  auto with_frame(Input input, Use use) const {
    const std::size_t bytes = (registers_ + most_operands_) * sizeof(Var);
    std::unique_ptr<std::byte[]> heap;
    if (bytes > kMaxOnStack) [[unlikely]]
      heap.reset(new std::byte[bytes]);
    Var* frame = static_cast<Var*>(heap ? heap.get() : alloca(bytes));

    for (std::size_t i = 0; i < inputs_; ++i)
      new (frame + i) Var(input(i));
    const Registers temporaries(frame + inputs_, frame + registers_);
    return use(frame);
  }

  /// Makes the calls from `next` up to `end`. If one throws, `next` is left at it.
  void run(Var* frame, std::size_t& next, std::size_t end) const {
    // Borrowed values need no destructor.
    Var* operands = frame + registers_;
    for (; next < end; ++next) {
      const Call& call = calls_[next];
      for (std::size_t i = 0; i < call.operands.size(); ++i)
        new (operands + i) Var(read(frame, call.operands[i]).borrow());
      call.kernel({operands, call.operands.size()}, {frame + call.first_result, call.results});
    }
  }

  const Var& read(const Var* frame, Slot slot) const {
    return slot < 0 ? constants_[~slot] : frame[slot];
  }

private:
  static constexpr std::size_t kMaxOnStack = std::size_t(128) << 10;

  struct Call {
    Kernel kernel;
    std::vector<Slot> operands;
    Slot first_result;
    std::size_t results;
  };

  class Registers {
  public:
    Registers(Var* begin, Var* end) : begin_(begin), end_(end) {
      std::uninitialized_default_construct(begin, end);
    }
    Registers(const Registers&) = delete;
    ~Registers() { std::destroy(begin_, end_); }

  private:
    Var* begin_;
    Var* end_;
  };

  std::size_t inputs_;
  std::size_t registers_;
  std::size_t most_operands_ = 0;
  std::vector<Call> calls_;
  std::vector<Var> constants_;
};

} // namespace guardjit::trace
