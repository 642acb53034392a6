#pragma once

#include <guardjit/host.h>

namespace guardjit {

/// Exits unless `condition` is defined and true.
void lower_shape(const ShapeExpr& condition, const Host& host, const GuardsSet& all,
                 ir::Builder& out);

} // namespace guardjit
