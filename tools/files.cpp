#include "files.h"

#include <guardjit/detail/scan.h>

#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cstring>

namespace guardjit::tools {

File open_file(const std::string& path, const char* mode) {
  return {std::fopen(path.c_str(), mode), std::fclose};
}

File open_input(const std::string& path) {
  return path == "-" ? File(fdopen(dup(STDIN_FILENO), "rb"), std::fclose) : open_file(path, "rb");
}

Error file_error(const std::string& name, std::string_view action) {
  const std::string reason = std::strerror(errno);
  return Error(name + ": cannot " + std::string(action) + " it: " + reason);
}

std::string read_text(std::FILE* file, const std::string& name, std::size_t limit) {
  std::string text;
  char block[1 << 16];
  // Growing would take up to three times the memory.
  if (struct stat status; file && fstat(fileno(file), &status) == 0)
    text.reserve(std::min<std::size_t>(status.st_size, limit) + sizeof block);
  while (file && !std::ferror(file) && !std::feof(file) && text.size() <= limit)
    text.append(block, std::fread(block, 1, sizeof block, file));
  if (!file || std::ferror(file))
    throw file_error(name, "read");
  return text;
}

void write_text(std::FILE* file, const std::string& name, std::string_view text) {
  if (!file || std::fwrite(text.data(), 1, text.size(), file) != text.size() ||
      std::fflush(file) != 0)
    throw file_error(name, "write");
}

BlockReader::BlockReader(std::FILE* file, std::string name)
    : name_(std::move(name)), file_(file ? gzdopen(dup(fileno(file)), "rb") : nullptr, gzclose),
      block_(256 << 10, '\0') {
  if (!file_)
    throw file_error(name_, "read");
  gzbuffer(file_.get(), 64 << 10);
}

std::string_view BlockReader::next() {
  const int size = gzread(file_.get(), block_.data(), unsigned(block_.size()));
  int status = Z_OK;
  std::string_view problem = gzerror(file_.get(), &status);
  if (status == Z_ERRNO)
    throw file_error(name_, "read");
  if (status != Z_OK) {
    // zlib's message starts with its own name for the file.
    take_until(problem, ": ");
    throw Error(name_ + ": cannot unpack it: " + std::string(problem));
  }

  // No log packs this well, and a file that does could keep the reader busy for hours.
  constexpr std::uint64_t kMaxRatio = 500, kAlwaysAllowed = 64 << 20;
  total_ += size;
  if (total_ > kAlwaysAllowed && !gzdirect(file_.get()))
    if (const z_off_t packed = gzoffset(file_.get());
        packed >= 0 && total_ / kMaxRatio > std::uint64_t(packed))
      throw Error(name_ + ": it unpacks to over " + std::to_string(kMaxRatio) +
                  " times its size. If it is a log, pipe it through zcat");
  return {block_.data(), std::size_t(size)};
}

} // namespace guardjit::tools
