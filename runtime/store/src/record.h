#pragma once

#include <guardjit/result.h>

#include <optional>
#include <string>

// A record's file has a mark, a version, the four fields, and a checksum of all that.

namespace guardjit::store {

struct Record {
  std::string_view build, label, key, contents;
};

std::uint64_t checksum(std::string_view bytes);

std::string pack(const Record& record);
/// Gives nothing for another version. The record points into `bytes`.
Result<std::optional<Record>> unpack(std::string_view bytes);
/// The checksum with which pack() ends its result, as 16 hexadecimal digits.
std::string_view checksum_in(std::string_view bytes);

} // namespace guardjit::store
