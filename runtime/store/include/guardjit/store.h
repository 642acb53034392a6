#pragma once

#include <guardjit/result.h>

#include <atomic>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace guardjit {

/// A folder of saved entries, which any number of threads and processes may share.
///
/// Each file is one record. It is written whole under another name and then renamed, so a reader
/// never sees a part of one. What is loaded from a record may be run, so the folder must be one
/// that no other user can write to.
class Store {
public:
  struct Options {
    /// Names all that a record depends on beside its key. Records of other builds are never read.
    std::string build;
    /// Past this, the records that were used longest ago are removed.
    std::uint64_t max_bytes = std::uint64_t(4) << 30;
  };

  /// What list() knows of a file.
  struct Listed {
    std::filesystem::path file;
    std::uint64_t bytes = 0;
    std::filesystem::file_time_type last_used;
    /// Both are empty if the file is damaged, or of another version.
    std::string label, build;
  };

  /// Creates the folder, for its owner alone, if it is missing. Throws Error if that fails, or if
  /// another user can write to it.
  Store(const std::filesystem::path& folder, Options options);

  const std::filesystem::path& folder() const { return folder_; }

  /// The files that may hold a record for the key, the one that was used last first.
  std::vector<std::filesystem::path> find(std::string_view key) const;
  /// Gives nothing if the file is gone, or is of another version, build or key. A damaged file is
  /// an error, and is removed.
  Result<std::optional<std::string>> read(const std::filesystem::path& file,
                                          std::string_view key) const;
  /// Has the file count as used now.
  static void touch(const std::filesystem::path& file);
  /// Adds a record to those of the key, unless it is there. `label` is for people, in list().
  Result<std::filesystem::path> write(std::string_view key, std::string_view label,
                                      std::string_view contents);

  /// The records of every build, the one that was used last first.
  static Result<std::vector<Listed>> list(const std::filesystem::path& folder);
  /// Removes the records of every build, and no other file. Returns how many there were.
  static Result<std::size_t> clear(const std::filesystem::path& folder);

private:
  std::filesystem::path folder_of(std::string_view key) const;
  void trim();

  std::filesystem::path folder_;
  Options options_;
  /// How much may be written before the folder is measured again.
  std::atomic<std::int64_t> allowance_ = 0;
};

} // namespace guardjit
