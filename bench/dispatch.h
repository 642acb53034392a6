#pragma once

#include "timing.h"

namespace guardjit::bench {

/// Times what the code cache adds to a check: watchpoints, the choice of entry, and threads.
void add_dispatch_benchmarks();
void add_jit_benchmarks();
void add_c_benchmarks();
/// Leaves out what a filter did.
void print_dispatch_summary(const Times& times);

} // namespace guardjit::bench
