#pragma once

#include <guardjit/result.h>

#include <cstdio>
#include <memory>
#include <string_view>

struct gzFile_s;

namespace guardjit::tools {

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

/// Null on failure, with errno set.
File open_file(const std::string& path, const char* mode);
/// The same for reading, where "-" is standard input.
File open_input(const std::string& path);

/// "name: cannot read it: " and what errno says.
Error file_error(const std::string& name, std::string_view action);

// These throw Error, also for a null file.

/// Stops a little past `limit`, so that the caller can refuse even an endless file.
std::string read_text(std::FILE* file, const std::string& name, std::size_t limit);
void write_text(std::FILE* file, const std::string& name, std::string_view text);

/// Reads a file of any length in blocks, and unpacks it if it is in gzip's format.
class BlockReader {
public:
  /// Nothing may have been read from `file`.
  BlockReader(std::FILE* file, std::string name);

  /// Valid until the next call, and empty at the end.
  std::string_view next();

private:
  std::string name_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::string block_;
  std::uint64_t total_ = 0;
};

} // namespace guardjit::tools
