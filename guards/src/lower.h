#pragma once

#include <guardjit/host.h>

namespace guardjit {

/// The positions of the guards, in the order in which they are cheapest to check.
std::vector<std::size_t> lowering_order(const GuardsSet& guards);

/// Lowers one of `all`, which will be the program's guard `index`. Throws Error.
void lower_guard(const Guard& guard, std::size_t index, const GuardsSet& all, const Host& host,
                 ir::Builder& out);

/// Verifies what a host has emitted for these guards.
Result<ir::Program> finish_lowering(ir::Builder out, std::vector<Guard> guards);

} // namespace guardjit
