#pragma once

#include <guardjit/report/report.h>

namespace guardjit::tools {

/// Sets the divergence of each rank that compiled some function otherwise than most ranks did.
void point_out_divergent_ranks(report::Report& report);

} // namespace guardjit::tools
