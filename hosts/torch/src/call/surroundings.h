#pragma once

#include "base/python.h"

#include <cstdint>

namespace guardjit::python {

enum class Surroundings : std::uint8_t {
  Ordinary,
  /// A stance that only changes what happens on a miss. After a graph break, another frame may
  /// miss.
  OnlyWholeGraphs,
  /// The stance that turns compiled code off.
  Eager,
  /// Something that Dynamo's wrapper acts on: a tracer, a profiler, another stance.
  NeedsDynamo,
};

/// What is going on around a compiled call. The Dynamo callback must be off.
Surroundings current_surroundings();

/// While it lasts, compiled functions that this thread calls run eagerly, where Dynamo can do that.
class CompilingOff {
public:
  CompilingOff();
  CompilingOff(const CompilingOff&) = delete;
  ~CompilingOff();

private:
  Ref before_;
};

} // namespace guardjit::python
