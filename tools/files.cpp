#include "files.h"

#include <sys/stat.h>
#include <unistd.h>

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

} // namespace guardjit::tools
