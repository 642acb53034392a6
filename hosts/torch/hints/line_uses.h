#pragma once

#include <guardjit/report/difference.h>

namespace guardjit::report {

/// What the line behind a guard does with the guarded value. Dynamo records only the first line
/// that uses it, so this is evidence and never proof.
struct LineUses {
  explicit LineUses(const Difference& difference);

  /// The line has the value's name. If not, the value was passed on under another.
  bool is_named = false;
  /// It is between the brackets of a subscript.
  bool picks_item = false;
  /// It is an operand of arithmetic, which may be with a tensor.
  bool computes = false;
  /// It is compared, or its start or end is tested.
  bool tests = false;
  /// One of its items is assigned.
  bool sets_item = false;
  bool appends = false;
  bool does_more = false;
  /// The line is an `if` or a `while`, or has a conditional expression.
  bool branches = false;

private:
  void add_use(std::string_view before, std::string_view after);
  void guess(std::string_view code);
};

} // namespace guardjit::report
