#pragma once

#include <cstdint>
#include <source_location>
#include <string>
#include <vector>

namespace guardjit {

struct StackFrame {
  std::string file;
  std::uint32_t line = 0;
  std::string function;

  static StackFrame at(const std::source_location& where) {
    return {where.file_name(), where.line(), where.function_name()};
  }
  /// "file:line in function"
  std::string text() const { return file + ":" + std::to_string(line) + " in " + function; }
  bool operator==(const StackFrame&) const = default;
};

/// Outermost frame first.
using Stack = std::vector<StackFrame>;

} // namespace guardjit
