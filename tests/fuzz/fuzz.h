#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <source_location>
#include <string_view>

namespace guardjit {

/// Each fuzzer defines it. An exception that leaves it is a finding.
void try_input(std::string_view text);

inline void require(bool holds, std::string_view evidence,
                    std::source_location at = std::source_location::current()) {
  if (holds)
    return;
  std::fprintf(stderr, "%s:%u does not hold:\n", at.file_name(), at.line());
  std::fwrite(evidence.data(), 1, evidence.size(), stderr);
  std::abort();
}

} // namespace guardjit

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  guardjit::try_input({reinterpret_cast<const char*>(data), size});
  return 0;
}
