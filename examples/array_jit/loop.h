#pragma once

#include <guardjit/jit/inline_check.h>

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

/// The memory that a step reads or writes, if it does.
struct Slot {
  double* data;
  std::int64_t row_stride;
  /// The slots of the Load steps give the loop's guards their roots, in order.
  const void* root;
};

/// How a loop ends. All but the last are side exits, by which it leaves before it has written.
enum class Outcome : std::int32_t { OtherShapes, ScatteredRows, Done };

/// Steps as native code, for any number of rows and columns. The last copy frees the code.
class Loop {
public:
  /// `guards` has a group for each side exit. Throws std::runtime_error if LLVM fails.
  Loop(const std::vector<Step>& steps, guardjit::orc::InlineCheck guards);

  /// There is one slot for each step.
  Outcome operator()(std::int64_t rows, std::int64_t columns, const Slot* slots) const {
    return entry_(rows, columns, slots);
  }

private:
  /// It outlives the code, which may point into it.
  guardjit::orc::InlineCheck check_;
  std::shared_ptr<void> code_;
  Outcome (*entry_)(std::int64_t, std::int64_t, const Slot*);
};

} // namespace arrays
