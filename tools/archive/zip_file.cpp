#include "zip_file.h"

#include <fmt/format.h>
#include <zip.h>

#include <filesystem>
#include <fstream>

namespace guardjit::tools {
namespace {

std::string why_not_opened(const std::string& path, int code) {
  if (code == ZIP_ER_NOZIP && !looks_like_zip(path))
    return "not an archive written by torch.export.save: it is not a zip file";
  zip_error_t error;
  zip_error_init_with_code(&error, code);
  std::string why = zip_error_strerror(&error);
  zip_error_fini(&error);
  return code == ZIP_ER_OPEN || code == ZIP_ER_READ ? why
                                                    : "the archive is damaged or cut short: " + why;
}

} // namespace

bool looks_like_zip(const std::string& path) {
  std::error_code ignored;
  char start[Zip::kMagic.size()] = {};
  if (std::filesystem::is_regular_file(path, ignored))
    std::ifstream(path, std::ios::binary).read(start, sizeof start);
  return std::string_view(start, sizeof start) == Zip::kMagic;
}

Zip::Zip(const std::string& path) : zip_(nullptr, zip_discard) {
  std::error_code error;
  const std::uint64_t size = std::filesystem::file_size(path, error);
  if (error == std::errc::not_supported)
    throw Error(kNeedsFile);
  if (error)
    throw Error(error.message());
  limit_ = std::min(kMaxBytes, kFreeBytes + kMaxInflation * size);

  int code = 0;
  zip_.reset(zip_open(path.c_str(), ZIP_RDONLY, &code));
  if (!zip_)
    throw Error(why_not_opened(path, code));
  for (std::int64_t index = 0; index < zip_get_num_entries(zip_.get(), 0); ++index)
    if (const char* name = zip_get_name(zip_.get(), index, 0))
      if (!members_.emplace(name, index).second)
        throw Error(fmt::format("{}: the archive has two members of this name", name));
}

std::string Zip::read(const std::string& name) {
  const auto refuse = [&](std::string_view why) { return Error(fmt::format("{}: {}", name, why)); };
  if (!has(name))
    throw refuse("the archive has no such member");
  const std::uint64_t index = members_.at(name);
  zip_stat_t stat;
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(
      zip_fopen_index(zip_.get(), index, 0), zip_fclose);
  if (!file || zip_stat_index(zip_.get(), index, 0, &stat) != 0)
    throw refuse(zip_strerror(zip_.get()));
  if (stat.size > limit_ - used_)
    throw refuse(fmt::format("it unpacks to {} bytes, and the limit for all the text of an archive "
                             "of this size is {}",
                             stat.size, limit_));
  used_ += stat.size;

  // The stated size may be false. The checksum is compared on reading past the end.
  std::string text;
  text.reserve(stat.size);
  char block[1 << 16];
  while (const std::int64_t count = zip_fread(file.get(), block, sizeof block)) {
    if (count < 0)
      throw refuse(fmt::format("the member is damaged: {}", zip_file_strerror(file.get())));
    if (text.size() + count > stat.size)
      throw refuse(fmt::format("the member is damaged: it is over its stated {} bytes", stat.size));
    text.append(block, count);
  }
  return text;
}

} // namespace guardjit::tools
