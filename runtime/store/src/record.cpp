#include "record.h"

#include <guardjit/detail/bytes.h>

#include <boost/crc.hpp>
#include <fmt/format.h>

namespace guardjit::store {
namespace {

constexpr std::string_view kMark = "guardjit record\n";
constexpr std::uint64_t kRecordVersion = 1;
constexpr std::size_t kChecksumDigits = 16;

std::string checksum_text(std::string_view bytes) {
  return fmt::format("{:016x}", checksum(bytes));
}

} // namespace

std::uint64_t checksum(std::string_view bytes) {
  // These are the parameters of CRC-64/XZ.
  boost::crc_optimal<64, 0x42f0e1eba9ea3693, ~0ULL, ~0ULL, true, true> crc;
  crc.process_bytes(bytes.data(), bytes.size());
  return crc.checksum();
}

std::string pack(const Record& record) {
  std::string bytes(kMark);
  detail::put_number(bytes, kRecordVersion);
  for (const std::string_view field : {record.build, record.label, record.key, record.contents})
    detail::put_text(bytes, field);
  return bytes += checksum_text(bytes);
}

std::string_view checksum_in(std::string_view bytes) {
  return bytes.substr(bytes.size() - kChecksumDigits);
}

Result<std::optional<Record>> unpack(std::string_view bytes) try {
  detail::ByteReader in(bytes);
  if (in.take(kMark.size()) != kMark)
    return Error("it does not start as a record does");
  if (in.number() != kRecordVersion)
    return std::optional<Record>();
  const Record record{in.text(), in.text(), in.text(), in.text()};
  const std::string_view expected = in.take(kChecksumDigits);
  if (!in.is_at_end() || expected != checksum_text(bytes.substr(0, bytes.size() - expected.size())))
    return Error("its checksum is wrong");
  return std::optional(record);
} catch (const Error& error) {
  return error;
}

} // namespace guardjit::store
