#pragma once

#include <guardjit/report/explanation.h>

namespace guardjit::report {

/// The hint that would stop this difference from making Dynamo recompile, or null if none is known.
const Hint* torch_hint(const Difference& difference);

} // namespace guardjit::report
