#pragma once

#include <guardjit/result.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace guardjit::detail {

/// Appends a number seven bits at a time, the lowest first. The top bit says that more follow.
inline void put_number(std::string& out, std::uint64_t number) {
  for (; number >= 0x80; number >>= 7)
    out += char(number | 0x80);
  out += char(number);
}

inline void put_text(std::string& out, std::string_view text) {
  put_number(out, text.size());
  out += text;
}

/// Reads what put_number and put_text wrote. It throws Error, with the place, at anything else.
class ByteReader {
public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes), size_(bytes.size()) {}

  bool is_at_end() const { return rest_.empty(); }

  std::uint64_t number() {
    std::uint64_t number = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const auto byte = std::uint8_t(take(1)[0]);
      number |= std::uint64_t(byte & 0x7f) << shift;
      if (byte < 0x80)
        return number;
    }
    throw error("a number is too long");
  }

  std::uint64_t below(std::uint64_t limit) {
    const std::uint64_t found = number();
    return found < limit ? found : throw error("a number is out of range");
  }

  /// How many things follow. Each takes a byte at least, so the count is safe to allocate for.
  std::size_t count() {
    const std::uint64_t found = number();
    return found <= rest_.size() ? found : throw error("the data ends early");
  }

  std::string_view text() { return take(count()); }

  std::string_view take(std::size_t size) {
    if (size > rest_.size())
      throw error("the data ends early");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  Error error(const std::string& what) const {
    return Error(what + " at byte " + std::to_string(size_ - rest_.size()));
  }

private:
  std::string_view rest_;
  std::size_t size_;
};

} // namespace guardjit::detail
