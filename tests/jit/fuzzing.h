#pragma once

#include "../guards/support.h"

#include <cstdlib>

namespace guardjit::testing {

template <class Kind>
std::shared_ptr<ir::Watch> make() {
  return std::make_shared<Kind>();
}

inline std::size_t fuzzed_programs() {
  const char* setting = std::getenv("GUARDJIT_FUZZ_PROGRAMS");
  return setting ? std::stoul(setting) : 40;
}

} // namespace guardjit::testing
