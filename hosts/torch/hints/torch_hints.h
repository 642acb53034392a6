#pragma once

#include <guardjit/report/explanation.h>

namespace guardjit::report {

/// The hint that would stop this difference from making Dynamo recompile, or null if none is known.
const Hint* torch_hint(const Difference& difference);

/// Says how guardjit.enable() would prevent the recompile, or is empty if it would not. This is for
/// the logs of stock PyTorch only.
std::string_view torch_cure(const Difference& difference);

inline constexpr std::string_view kSameGraphCure =
    "guardjit.enable() reuses the code of a graph that it has compiled, and does not count such a "
    "trace toward the recompile limit";

/// Whether nothing is known that keeps this size from being a symbol.
bool can_be_dynamic(const Difference& size);

} // namespace guardjit::report
