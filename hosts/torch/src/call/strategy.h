#pragma once

#include "base/python.h"

#include <cstdint>

namespace guardjit::python {

/// What Dynamo's evaluator has been told to do with the frames of a code object. Each value
/// allows less than the one before it.
enum class Strategy : std::uint8_t {
  LookUp,
  /// The same, but the frames that they start are skipped or compile nothing new.
  LookUpButRestrictCallees,
  /// It skips them, prefers precompiled entries, or has no cache for the code.
  Other,
};

Strategy strategy_of(PyObject* code, std::int64_t isolation_id);

} // namespace guardjit::python
