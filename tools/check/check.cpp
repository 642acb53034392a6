#include "../commands.h"

#include "../files.h"
#include "engines.h"

#include <guardjit/detail/scan.h>
#include <guardjit/detail/string_literals.h>

#include <fmt/format.h>

#include <filesystem>

namespace guardjit::tools {
namespace {

std::string read_file(const std::string& path) {
  std::string text = read_text(open_file(path, "rb").get(), path, GuardFile::kMaxBytes);
  if (text.size() > GuardFile::kMaxBytes)
    throw Error(
        fmt::format("{}: expected at most {} MiB, found more", path, GuardFile::kMaxBytes >> 20));
  return text;
}

/// Renames a copy into place, so that a full disk cannot leave half a file.
void replace_file(const std::string& path, std::string_view text) {
  namespace fs = std::filesystem;
  const fs::path target = fs::canonical(path);
  const std::string copy = target.string() + ".new";
  const File file = open_file(copy, "wbx");
  if (!file)
    throw file_error(copy, "create");
  try {
    write_text(file.get(), copy, text);
  } catch (const Error&) {
    fs::remove(copy);
    throw;
  }
  fs::permissions(copy, fs::status(target).permissions());
  fs::rename(copy, target);
}

/// Stored files may spell a constant in another way than messages do, such as 'it\'s' or -nan.
std::string respelled(std::string_view message) {
  std::string text;
  while (!message.empty()) {
    const std::size_t length = message[0] == '\'' ? quoted_length(message) : 0;
    std::string_view body = length ? message.substr(1, length - 2) : message.substr(0, 1);
    if (const std::string value = length ? take_unescaped(body) : ""; body.empty())
      text += string_repr(value);
    else if (!message.starts_with("-nan"))
      text += message.substr(0, std::max<std::size_t>(length, 1));
    message.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return text;
}

bool meets(const std::string& verdict, const std::string& expected) {
  if (expected.empty() || expected == "fail")
    return (verdict == "pass") == expected.empty();
  return verdict == expected || verdict == respelled(expected);
}

class FileCheck {
public:
  FileCheck(const std::string& path, const CheckOptions& options)
      : path_(path), options_(options), text_(read_file(path)) {}

  ExitCode run() {
    const GuardFile file = parse_guard_file(path_, text_).value();
    for (const Case& test : file.cases) {
      Engines engines(file, test);
      if (!options_.emit.empty())
        fmt::print("{}", engines.listing(options_.emit));
      for (const Run& values : test.runs)
        report(values, engines.run(values));
    }
    if (runs_ == 0 && options_.emit.empty())
      throw Error(path_ + ": expected a run, found none; --emit shows guards without one");
    if (updates_ != 0)
      replace_file(path_, updated_ + text_.substr(copied_));
    fmt::print("{}: {} of {} as expected{}\n", path_, runs_ - failures_, runs_,
               updates_ ? fmt::format(", {} updated", updates_) : "");
    return failures_ ? ExitCode::FailedCheck : ExitCode::Yes;
  }

private:
  void report(const Run& run, const Engines::Outcome& outcome) {
    ++runs_;
    fmt::print("{}:{}: {}\n", path_, run.line, outcome.verdict);
    for (const std::string& disagreement : outcome.disagreements)
      fmt::print("  engines disagree: {}\n", disagreement);
    const bool met = meets(outcome.verdict, run.expected);
    if (!outcome.disagreements.empty()) {
      ++failures_;
    } else if (options_.update && (!met || run.expected.empty())) {
      update(run, outcome.verdict);
    } else if (!met) {
      ++failures_;
      if (!run.expected.empty())
        fmt::print("  but the file expects: {}\n", run.expected);
    }
  }

  /// Every other byte stays, line endings too.
  void update(const Run& run, const std::string& verdict) {
    const std::size_t start = run.written.data() - text_.data();
    updated_.append(text_, copied_, start - copied_);
    updated_ += (run.written.empty() ? " => " : "=> ") + verdict;
    copied_ = start + run.written.size();
    ++updates_;
  }

  const std::string& path_;
  const CheckOptions& options_;
  const std::string text_;
  /// The new form of the first `copied_` bytes.
  std::string updated_;
  std::size_t copied_ = 0;
  std::size_t runs_ = 0;
  std::size_t failures_ = 0;
  std::size_t updates_ = 0;
};

} // namespace

ExitCode check(const CheckOptions& options) {
  ExitCode worst = ExitCode::Yes;
  for (const std::string& path : options.files) {
    try {
      worst = std::max(worst, FileCheck(path, options).run());
    } catch (const std::runtime_error& error) {
      std::fflush(stdout);
      fmt::print(stderr, "{}\n", error.what());
      worst = ExitCode::UnusableInput;
    }
  }
  return worst;
}

} // namespace guardjit::tools
