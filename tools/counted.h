#pragma once

#include <string>
#include <string_view>

namespace guardjit::tools {

/// "1 node", "2 nodes".
inline std::string counted(std::size_t count, std::string_view noun) {
  return std::to_string(count) + ' ' + std::string(noun) + (count == 1 ? "" : "s");
}

} // namespace guardjit::tools
