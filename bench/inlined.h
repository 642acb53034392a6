#pragma once

#include "timing.h"

namespace guardjit::bench {

/// Times guards inside an embedder's LLVM function, beside compares written by hand and a cache.
void add_inlined_benchmarks();
/// Leaves out what a filter did.
void print_inlined_summary(const Times& times);

} // namespace guardjit::bench
