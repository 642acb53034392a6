#pragma once

#include <guardjit/report/explanation.h>

namespace guardjit::report {

/// The hint that would stop this difference from causing recompiles, if one is known to.
Hint hint_for(const Difference& difference);

/// The hint as advice about `source`, which is in the user's spelling.
std::string fix_text(Hint hint, const std::string& source, const Difference& difference);

} // namespace guardjit::report
