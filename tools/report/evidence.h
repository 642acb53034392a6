#pragma once

#include "compare.h"

namespace guardjit::tools {

/// Adds to the differences what the guards of the new compile tell for or against advice.
void add_evidence(std::span<report::Difference> differences, const GuardTree& call,
                  const Inputs& inputs);

} // namespace guardjit::tools
