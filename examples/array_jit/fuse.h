#pragma once

#include <guardjit/trace/backend.h>

namespace arrays {

/// A backend that fuses arithmetic on float64 matrices, and their sums and maxima, into native
/// loops. Any other operator runs as it does eagerly.
guardjit::trace::Kernel fuse(guardjit::trace::Program& program);

} // namespace arrays
