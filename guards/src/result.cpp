#include <guardjit/result.h>

#include <fmt/format.h>

namespace guardjit {

Error::Error(const Location& location, const std::string& message)
    : Error(fmt::format("{}:{}:{}: {}", location.file, location.line, location.column, message)) {}

} // namespace guardjit
