#pragma once

#include <cstdint>
#include <memory>
#include <vector>

namespace arrays {

/// What a loop does for each element. `a` and `b` are earlier steps.
struct Step {
  enum class Op : std::uint8_t {
    Load,  ///< The slot's element.
    Splat, ///< The slot's one number.
    Add,
    Sub,
    Mul,
    Div,
    Abs,
    Store, ///< Sets the slot's element to `a`.
    Sum,   ///< Sets the slot's one number to the sum of all `a`, added in order.
    Max,   ///< Or to their maximum, which is NaN if one of them is.
  };

  Op op;
  std::size_t a = 0;
  std::size_t b = 0;
};

/// The memory that a step reads or writes, if it does. The elements of a row are adjacent.
struct Slot {
  double* data;
  std::int64_t row_stride;
};

/// Steps as native code, for any number of rows and columns. The last copy frees the code.
class Loop {
public:
  /// Throws std::runtime_error if LLVM fails.
  explicit Loop(const std::vector<Step>& steps);

  /// There is one slot for each step.
  void operator()(std::int64_t rows, std::int64_t columns, const Slot* slots) const {
    entry_(rows, columns, slots);
  }

private:
  std::shared_ptr<void> code_;
  void (*entry_)(std::int64_t, std::int64_t, const Slot*);
};

} // namespace arrays
