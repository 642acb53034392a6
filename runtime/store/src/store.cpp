// The files of one build and key share a subfolder, so that finding them costs one listing. Each is
// named after its checksum, so that processes which save the same thing write the same file.
// A file's time of modification is when it was last used.

#include <guardjit/store.h>

#include "record.h"

#include <fmt/format.h>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <memory>

namespace guardjit {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Listed = Store::Listed;

constexpr std::string_view kSuffix = ".guardjit";
/// A file that is being written has this after the suffix, and then a part that makes it unique.
constexpr std::string_view kPartial = ".partial-";
constexpr std::size_t kNameDigits = 16;
/// A partial file of this age has lost its writer. A record of this age is of a build or of a
/// function that is gone.
constexpr auto kMaxPartialAge = 1h;
constexpr auto kMaxAge = 60 * 24h;

Error failure(std::string_view doing, const fs::path& path, int number = errno) {
  return Error(fmt::format("cannot {} {}: {}", doing, path.string(),
                           std::generic_category().message(number)));
}

/// What follows the digits with which each of our names starts. Nothing, if it is not such a name.
std::optional<std::string> after_digits(const fs::path& path) {
  const std::string name = path.filename();
  const std::size_t digits = std::min(name.find_first_not_of("0123456789abcdef"), name.size());
  return digits == kNameDigits ? std::optional(name.substr(digits)) : std::nullopt;
}

bool is_record(const fs::path& file) { return after_digits(file) == kSuffix; }

bool is_partial(const fs::path& file) {
  return after_digits(file).value_or("").starts_with(std::string(kSuffix) += kPartial);
}

/// Other processes remove files and subfolders at any time, so what cannot be read is passed over.
template <class Visit>
void for_each_in(const fs::path& folder, fs::file_type type, Visit visit) {
  std::error_code ignored;
  for (fs::directory_iterator at(folder, ignored), end; at != end; at.increment(ignored))
    if (at->symlink_status(ignored).type() == type)
      visit(*at);
}

void add_files(const fs::path& subfolder, std::vector<Listed>& files) {
  for_each_in(subfolder, fs::file_type::regular, [&](const fs::directory_entry& entry) {
    std::error_code no_size, no_time;
    Listed file{entry.path(), entry.file_size(no_size), entry.last_write_time(no_time), {}, {}};
    if (!no_size && !no_time && (is_record(file.file) || is_partial(file.file)))
      files.push_back(std::move(file));
  });
}

void put_latest_first(std::vector<Listed>& files) {
  std::ranges::sort(files, std::greater(), &Listed::last_used);
}

template <class Visit>
void for_each_subfolder(const fs::path& folder, Visit visit) {
  for_each_in(folder, fs::file_type::directory, [&](const fs::directory_entry& entry) {
    if (after_digits(entry.path()) == "")
      visit(entry.path());
  });
}

/// The records and the partial files.
std::vector<Listed> all_files(const fs::path& folder) {
  std::vector<Listed> files;
  for_each_subfolder(folder, [&](const fs::path& subfolder) { add_files(subfolder, files); });
  put_latest_first(files);
  return files;
}

/// Root can write anywhere, so what is root's gives nothing away.
bool can_others_write(const struct stat& status) {
  return (status.st_uid != ::geteuid() && status.st_uid != 0) ||
         status.st_mode & (S_IWGRP | S_IWOTH);
}

Error open_to_others(const fs::path& path) {
  return Error(fmt::format("other users can write to {}, and what is loaded from there is run",
                           path.string()));
}

/// `status` describes the very file that was read, whatever has happened to its name since.
std::optional<std::string> read_file(const fs::path& file, std::uint64_t max_bytes,
                                     struct stat& status) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> in(std::fopen(file.c_str(), "rbe"),
                                                           std::fclose);
  if (!in || ::fstat(fileno(in.get()), &status) != 0 || std::uint64_t(status.st_size) > max_bytes)
    return std::nullopt;
  std::string bytes(status.st_size, '\0');
  if (std::fread(bytes.data(), 1, bytes.size(), in.get()) != bytes.size())
    return std::nullopt;
  return bytes;
}

/// Returns 0, or the number of the error.
int write_all(int descriptor, std::string_view bytes) {
  // A write past the process's limit on file sizes raises this signal, which would end the process.
  sigset_t too_large, before;
  sigemptyset(&too_large);
  sigaddset(&too_large, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &too_large, &before);
  int error = 0;
  while (!bytes.empty() && !error) {
    const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    if (written >= 0)
      bytes.remove_prefix(written);
    else if (errno != EINTR)
      error = errno;
  }
  if (const timespec no_wait{}; error == EFBIG)
    sigtimedwait(&too_large, nullptr, &no_wait);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return error;
}

/// The bytes are not forced to the disk: the checksum shows if a crash has lost some.
Status write_file(const fs::path& file, std::string_view bytes) {
  std::string partial;
  int descriptor = -1;
  // Another process may remove the subfolder while it is still empty.
  for (int tries = 0; tries < 3 && descriptor < 0; ++tries) {
    if (::mkdir(file.parent_path().c_str(), S_IRWXU) != 0 && errno != EEXIST)
      break;
    partial = fmt::format("{}{}XXXXXX", file.string(), kPartial);
    descriptor = ::mkostemp(partial.data(), O_CLOEXEC);
  }
  const fs::path folder = file.parent_path().parent_path();
  if (descriptor < 0)
    return failure("write to", folder);
  int error = write_all(descriptor, bytes);
  if (::close(descriptor) != 0 && !error)
    error = errno;
  if (!error && ::rename(partial.c_str(), file.c_str()) != 0)
    error = errno;
  if (!error)
    return {};
  (void)Store::remove(partial);
  return failure("write to", folder, error);
}

Status expect_folder(const fs::path& folder, struct stat& status) {
  if (::stat(folder.c_str(), &status) != 0)
    return failure("open", folder);
  return S_ISDIR(status.st_mode) ? Status() : failure("open", folder, ENOTDIR);
}

/// The path stays right when the process changes its working folder.
fs::path absolute_folder(const fs::path& folder) {
  if (folder.empty())
    throw Error("the name of the folder for saved entries is empty");
  std::error_code error;
  const fs::path absolute = fs::absolute(folder, error);
  if (error)
    throw failure("find", folder, error.value());
  return (absolute / "").lexically_normal().parent_path();
}

} // namespace

Store::Store(const fs::path& folder, Options options)
    : folder_(absolute_folder(folder)), options_(std::move(options)) {
  std::error_code ignored;
  fs::create_directories(folder_.parent_path(), ignored);
  if (::mkdir(folder_.c_str(), S_IRWXU) != 0 && errno != EEXIST)
    throw failure("create", folder_);
  struct stat status{};
  expect_folder(folder_, status).value();
  if (can_others_write(status))
    throw open_to_others(folder_);
}

fs::path Store::folder_of(std::string_view key) const {
  return folder_ / fmt::format("{:016x}", store::checksum(options_.build + std::string(key)));
}

std::vector<fs::path> Store::find(std::string_view key) const {
  std::vector<Listed> files;
  add_files(folder_of(key), files);
  put_latest_first(files);
  std::vector<fs::path> records;
  for (Listed& each : files)
    if (is_record(each.file))
      records.push_back(std::move(each.file));
  return records;
}

Result<std::optional<std::string>> Store::read(const fs::path& file, std::string_view key) const {
  struct stat status{};
  const std::optional<std::string> bytes = read_file(file, options_.max_bytes, status);
  if (!bytes)
    return std::optional<std::string>();
  // The folder may have been open to others before it was checked, or have been replaced since.
  if (can_others_write(status)) {
    (void)remove(file);
    return open_to_others(file);
  }
  const auto unpacked = store::unpack(*bytes);
  if (!unpacked) {
    (void)remove(file);
    return Error(fmt::format("{} is damaged: {}", file.string(), unpacked.error().what()));
  }
  const auto& record = unpacked.value();
  const bool is_ours = record && record->build == options_.build && record->key == key;
  return is_ours ? std::optional(std::string(record->contents)) : std::nullopt;
}

void Store::touch(const fs::path& file) {
  std::error_code ignored;
  fs::last_write_time(file, fs::file_time_type::clock::now(), ignored);
}

Status Store::remove(const fs::path& file) {
  if (::unlink(file.c_str()) != 0 && errno != ENOENT)
    return failure("remove", file);
  // This fails while the subfolder has other files.
  ::rmdir(file.parent_path().c_str());
  return {};
}

Result<fs::path> Store::write(std::string_view key, std::string_view label,
                              std::string_view contents) {
  const std::string bytes = store::pack({options_.build, label, key, contents});
  if (bytes.size() > options_.max_bytes)
    return Error(fmt::format("{} may hold only {} bytes", folder_.string(), options_.max_bytes));
  fs::path file = folder_of(key) / (std::string(store::checksum_in(bytes)) += kSuffix);
  if (const Status written = write_file(file, bytes); !written)
    return written.error();
  touch(file);
  allowance_ -= std::ssize(bytes);
  if (allowance_ < 0)
    trim();
  return file;
}

void Store::trim() {
  const auto now = fs::file_time_type::clock::now();
  std::vector<Listed> records;
  std::uint64_t kept = 0;
  for (Listed& each : all_files(folder_)) {
    const bool is_whole = is_record(each.file);
    if (each.last_used < now - (is_whole ? kMaxAge : kMaxPartialAge)) {
      (void)remove(each.file);
    } else if (is_whole) {
      kept += each.bytes;
      records.push_back(std::move(each));
    }
  }
  // A full folder is given some room, or else every write would have to measure it again.
  if (kept > options_.max_bytes) {
    const std::uint64_t goal = options_.max_bytes - options_.max_bytes / 16;
    for (; kept > (records.size() > 1 ? goal : options_.max_bytes); records.pop_back()) {
      (void)remove(records.back().file);
      kept -= records.back().bytes;
    }
  }
  // Other processes write too, so this one counts on only a part of the room.
  allowance_ = std::int64_t((options_.max_bytes - kept) / 16);
}

Result<std::vector<Listed>> Store::list(const fs::path& folder) {
  struct stat status{};
  if (const Status found = expect_folder(folder, status); !found)
    return found.error();
  std::vector<Listed> files = all_files(folder);
  std::erase_if(files, [](const Listed& each) { return is_partial(each.file); });
  for (Listed& each : files) {
    const std::string bytes = read_file(each.file, Options().max_bytes, status).value_or("");
    if (const auto unpacked = store::unpack(bytes); unpacked)
      if (const auto& record = unpacked.value())
        each.label = record->label, each.build = record->build;
  }
  return files;
}

Result<std::size_t> Store::clear(const fs::path& folder) {
  struct stat status{};
  if (const Status found = expect_folder(folder, status); !found)
    return found.error();
  std::size_t count = 0;
  for (const Listed& each : all_files(folder)) {
    if (const Status removed = remove(each.file); !removed)
      return removed.error();
    count += is_record(each.file);
  }
  // A writer that was killed may have left an empty subfolder.
  for_each_subfolder(folder, [](const fs::path& subfolder) { ::rmdir(subfolder.c_str()); });
  return count;
}

} // namespace guardjit
