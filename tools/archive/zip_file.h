#pragma once

#include <guardjit/result.h>

#include <map>
#include <memory>

struct zip;

namespace guardjit::tools {

/// A zip file, of which only the members asked for are read. Every failure throws Error.
class Zip {
public:
  /// All reads together may give this many bytes,
  static constexpr std::uint64_t kMaxBytes = 512 << 20;
  /// and past the first kFreeBytes, at most this many for each byte of the file.
  static constexpr std::uint64_t kMaxInflation = 250;
  static constexpr std::uint64_t kFreeBytes = 16 << 20;

  static constexpr std::string_view kMagic = "PK\3\4";
  static constexpr const char* kNeedsFile =
      "an archive must be a regular file, as it is read from its end";

  explicit Zip(const std::string& path);

  /// Each member's index, by name.
  const std::map<std::string, std::uint64_t>& members() const { return members_; }
  bool has(const std::string& name) const { return members_.contains(name); }
  std::string read(const std::string& name);

private:
  std::unique_ptr<zip, void (*)(zip*)> zip_;
  std::map<std::string, std::uint64_t> members_;
  std::uint64_t limit_ = 0;
  std::uint64_t used_ = 0;
};

/// Whether the file starts as a zip file does. A pipe does not, and is left unread.
bool looks_like_zip(const std::string& path);

} // namespace guardjit::tools
