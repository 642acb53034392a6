#pragma once

#include "place.h"

// These lower the predicates on tensors. They take places that Layout::tensor() returned.

namespace guardjit::native {

void match_tensor(const Place& tensor, const TensorMatch& match);
/// Exits unless each of the first `overlapping` may overlap another, and none of the rest may.
void check_overlap(std::span<const Place> tensors, std::size_t overlapping);

} // namespace guardjit::native
