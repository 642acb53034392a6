#include "../commands.h"

#include "../counted.h"

#include <guardjit/detail/string_literals.h>
#include <guardjit/store.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <unordered_map>

namespace guardjit::tools {
namespace {

using Time = std::filesystem::file_time_type;

/// A graph that a function's entries share has this before the function's name.
constexpr std::string_view kGraphLabel = "a graph of ";

/// A user's text must not steer the terminal. The quote is one that is escaped in any case.
std::string printable(std::string_view text) { return escape_string(text, '\\'); }

std::string size_text(std::uint64_t bytes) {
  if (bytes < 1024)
    return fmt::format("{} B", bytes);
  double size = double(bytes) / 1024;
  const char* prefix = "KMGT";
  for (; size >= 1024 && prefix[1]; ++prefix)
    size /= 1024;
  return fmt::format("{:.1f} {}iB", size, *prefix);
}

std::string age_text(Time last_used) {
  using namespace std::chrono;
  // The clocks of machines that share a folder may differ, so a file may seem to be of the future.
  const auto age = std::max(floor<seconds>(Time::clock::now() - last_used), seconds(0));
  if (age >= days(1))
    return counted(floor<days>(age).count(), "day");
  if (age >= hours(1))
    return fmt::format("{} h", floor<hours>(age).count());
  return age >= minutes(1) ? fmt::format("{} min", floor<minutes>(age).count())
                           : fmt::format("{} s", age.count());
}

struct Row {
  std::string function;
  Time last_used;
  std::size_t entries = 0, graphs = 0;
  std::uint64_t bytes = 0;
  /// These number the builds from 1.
  std::set<std::size_t> builds = {};
};

/// Both the rows and the builds come in the order of their last use, as the files do.
struct Table {
  std::vector<Row> rows;
  std::vector<std::string> builds;

  explicit Table(const std::vector<Store::Listed>& files) {
    std::unordered_map<std::string_view, std::size_t> row_of;
    for (const Store::Listed& file : files) {
      const bool is_known = !file.label.empty() || !file.build.empty();
      const bool is_graph = file.label.starts_with(kGraphLabel);
      const std::string_view function =
          is_known ? std::string_view(file.label).substr(is_graph ? kGraphLabel.size() : 0)
                   : "(damaged, or of another version)";
      const auto [at, is_new] = row_of.try_emplace(function, rows.size());
      Row& row =
          is_new ? rows.emplace_back(Row{printable(function), file.last_used}) : rows[at->second];
      ++(is_graph ? row.graphs : row.entries);
      row.bytes += file.bytes;
      if (is_known)
        row.builds.insert(number_of(file.build));
    }
  }

  std::size_t number_of(const std::string& build) {
    const std::size_t index = std::ranges::find(builds, build) - builds.begin();
    if (index == builds.size())
      builds.push_back(build);
    return index + 1;
  }
};

void print(const Table& table) {
  // The name comes last, so that one of any length or script leaves the columns straight.
  constexpr std::string_view kRow = "{:>7}  {:>6}  {:>10}  {:>9}  {:<6}  {}\n";
  fmt::print(kRow, "entries", "graphs", "size", "last used", "builds", "function");
  for (const Row& row : table.rows)
    fmt::print(kRow, row.entries, row.graphs, size_text(row.bytes), age_text(row.last_used),
               fmt::to_string(fmt::join(row.builds, ",")), row.function);
  fmt::print("\n");
  for (std::size_t i = 0; i < table.builds.size(); ++i)
    fmt::print("build {}: {}\n", i + 1, printable(table.builds[i]));
}

ExitCode refuse(const Error& error) {
  fmt::print(stderr, "guardjit: {}\n", printable(error.what()));
  return ExitCode::UnusableInput;
}

} // namespace

ExitCode list_cache(const std::string& folder) {
  const auto files = Store::list(folder);
  if (!files)
    return refuse(files.error());
  if (!files->empty())
    print(Table(files.value()));
  std::uint64_t bytes = 0;
  for (const Store::Listed& file : files.value())
    bytes += file.bytes;
  fmt::print("{}, {}\n", counted(files->size(), "file"), size_text(bytes));
  return ExitCode::Yes;
}

ExitCode clear_cache(const std::string& folder) {
  const auto count = Store::clear(folder);
  if (!count)
    return refuse(count.error());
  fmt::print("removed {}\n", counted(count.value(), "file"));
  return ExitCode::Yes;
}

} // namespace guardjit::tools
