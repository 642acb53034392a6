#include "../commands.h"

#include "../files.h"
#include "log_reader.h"
#include "scan.h"

#include <guardjit/report/render.h>

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <filesystem>

namespace guardjit::tools {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

bool is_terminal(int descriptor) {
  const char* name = std::getenv("TERM");
  return isatty(descriptor) && !(name && std::string_view(name) == "dumb");
}

bool wants_colour() {
  const char* refusal = std::getenv("NO_COLOR");
  return is_terminal(STDOUT_FILENO) && !(refusal && *refusal);
}

/// A line on a terminal, once reading has taken long enough to need one.
class Progress {
public:
  explicit Progress(std::uintmax_t total) : total_(total) {}
  Progress(const Progress&) = delete;
  ~Progress() {
    if (is_shown_)
      std::fputs("\r\x1b[K", stderr);
  }

  void advance(std::size_t bytes) {
    done_ += bytes;
    const auto now = std::chrono::steady_clock::now();
    if (!is_wanted_ || done_ < kLarge || now < next_)
      return;
    next_ = now + 100ms;
    is_shown_ = true;
    fmt::print(stderr, "\rReading: {} MiB{}\x1b[K", done_ >> 20,
               done_ <= total_ ? fmt::format(" of {} ({}%)", total_ >> 20, done_ * 100 / total_)
                               : "");
  }

private:
  static constexpr std::uintmax_t kLarge = 16 << 20;

  std::uintmax_t total_;
  std::uintmax_t done_ = 0;
  bool is_wanted_ = is_terminal(STDERR_FILENO);
  bool is_shown_ = false;
  std::chrono::steady_clock::time_point next_;
};

struct Input {
  std::string path;
  /// The user did not name it, so it may be anything.
  bool is_in_folder = false;
};

std::vector<Input> list_inputs(const std::vector<std::string>& paths) {
  std::vector<Input> inputs;
  std::set<fs::path> seen;
  const auto add = [&](const fs::path& path, bool is_in_folder) {
    std::error_code error;
    const fs::path real = fs::canonical(path, error);
    if (seen.insert(error ? path : real).second)
      inputs.push_back({path.string(), is_in_folder});
  };
  for (const std::string& path : paths) {
    std::error_code error;
    if (path == "-" || !fs::is_directory(path, error)) {
      add(path, false);
      continue;
    }
    std::vector<std::string> files;
    for (const auto& entry :
         fs::recursive_directory_iterator(path, fs::directory_options::skip_permission_denied))
      if (entry.is_regular_file(error))
        files.push_back(entry.path().string());
    // Rank 2 comes before rank 10.
    std::ranges::sort(files, {},
                      [](std::string_view file) { return std::pair(file.size(), file); });
    for (const std::string& file : files)
      add(file, true);
  }
  return inputs;
}

void add(Unread::Records& sum, const Unread::Records& more) {
  if (sum.count == 0)
    sum.first = more.first;
  sum.count += more.count;
}

/// Why the input has no records. Empty if it has some.
std::optional<Error> read(const Input& input, Collector& collector, Progress& progress,
                          Unread& unread) {
  const std::string name = input.path == "-" ? "standard input" : input.path;
  const File file = open_input(input.path);
  if (!file && input.is_in_folder)
    return file_error(name, "read");
  BlockReader blocks(file.get(), name);
  std::string_view bytes = blocks.next();
  // Spares reading the checkpoints that lie beside a trace. Further on, a log may hold a zero byte.
  if (contains(bytes.substr(0, 64), {"\0", 1}))
    return Error(name + ": no PyTorch records: it is binary, UTF-16 or packed otherwise than by "
                        "gzip, and not UTF-8 text");

  LogReader reader(collector, name);
  for (; !bytes.empty(); bytes = blocks.next()) {
    reader.feed(bytes);
    progress.advance(bytes.size());
  }
  const bool has_records = reader.finish();
  // A folder may hold notes or source code that only quote a record.
  if (has_records || !input.is_in_folder) {
    add(unread.recompiles, reader.unread().recompiles);
    add(unread.damaged, reader.unread().damaged);
  }
  return has_records ? std::nullopt : std::optional(Error(name + ": no PyTorch records"));
}

/// Why the report's count of recompiles cannot be trusted. Empty if it can.
std::string doubt(const Unread& unread, std::size_t recompiles) {
  const auto more = [](const Unread::Records& records) {
    return records.count > 1 ? fmt::format(" (and {} more)", records.count - 1) : "";
  };
  if (unread.recompiles.count > 0)
    return fmt::format(
        "{}: this record of a recompile was not understood{}. Leave TORCH_LOGS_FORMAT "
        "unset, and save the log as plain text",
        unread.recompiles.first, more(unread.recompiles));
  if (unread.damaged.count > 0 && recompiles == 0)
    return fmt::format("{}: this record was not understood{}, and may tell of a recompile",
                       unread.damaged.first, more(unread.damaged));
  return "";
}

report::Report read_all(const ReportOptions& options, Unread& unread) {
  if (options.paths.empty() && isatty(STDIN_FILENO))
    throw Error("expected a file or a folder, or a log on standard input");
  const auto inputs =
      list_inputs(options.paths.empty() ? std::vector<std::string>{"-"} : options.paths);
  std::uintmax_t total = 0;
  for (const Input& input : inputs) {
    std::error_code error;
    const std::uintmax_t size = fs::file_size(input.path, error);
    total += error ? 0 : size;
  }

  Collector collector({.outlines = options.html.empty() ? 0U : 12U << 20});
  std::string complaints;
  std::size_t unrelated = 0;
  {
    Progress progress(total);
    for (const Input& input : inputs)
      if (const auto complaint = read(input, collector, progress, unread)) {
        ++unrelated;
        if (!input.is_in_folder)
          complaints += fmt::format("{}\n", complaint->what());
      }
  }
  if (unrelated == inputs.size() && doubt(unread, 0).empty())
    throw Error((complaints.empty() ? options.paths[0] + ": no PyTorch records in this folder\n"
                                    : complaints) +
                "Run the program with TORCH_TRACE=FOLDER, or save the standard error of a run with "
                "TORCH_LOGS=recompiles,guards.");
  if (unrelated < inputs.size())
    std::fputs(complaints.c_str(), stderr);
  collector.skip("unrelated file", unrelated);
  return std::move(collector).finish();
}

void write_page(const report::Report& report, const std::string& path) {
  for (const report::Process& process : report.processes)
    if (std::error_code error; fs::equivalent(path, process.file, error))
      throw Error(path + ": the page would overwrite this log");
  write_text(open_file(path, "wb").get(), path, to_html(report, report::Html::Page));
}

} // namespace

ExitCode report_on_logs(const ReportOptions& options) try {
  Unread unread;
  const report::Report report = read_all(options, unread);
  const std::size_t recompiles = report.totals().recompiles;
  const std::string problem = doubt(unread, recompiles);
  // Such a report would say that there were none.
  if (!problem.empty() && recompiles == 0)
    throw Error(problem);
  write_text(stdout, "standard output",
             (options.json ? to_json(report) : to_text(report, {wants_colour(), options.all})) +
                 '\n');
  if (!options.html.empty())
    write_page(report, options.html);

  if (!problem.empty())
    throw Error(problem);
  if (recompiles <= options.max_recompiles.value_or(recompiles))
    return ExitCode::Yes;
  fmt::print(stderr, "Too many recompiles: {}, where --max-recompiles allows {}\n", recompiles,
             *options.max_recompiles);
  return ExitCode::FailedCheck;
} catch (const std::runtime_error& error) {
  fmt::print(stderr, "{}\n", error.what());
  return ExitCode::UnusableInput;
}

} // namespace guardjit::tools
