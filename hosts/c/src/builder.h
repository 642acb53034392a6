#pragma once

#include "boundary.h"

#include <guardjit/ir/builder.h>

/// An ir::Builder for the length of one callback. It hands out only numbers that it can check.
struct gj_builder : guardjit::c::Sticky {
  static constexpr const char* kName = "the builder";

  explicit gj_builder(guardjit::ir::Builder& builder);

  gj_value name(guardjit::ir::Operand operand);
  /// Throws BadArgument for a value that this builder did not give.
  guardjit::ir::Operand operator[](gj_value value) const;

  guardjit::ir::Builder& builder;

private:
  const std::uint64_t first_id_;
  std::vector<guardjit::ir::Operand> operands_;
};
