// A file interleaves streams: each artifact that each process logs, and all that has no prefix. A
// listing runs from its header to the next one in its stream, and parse_graph() finds where it
// ends.

#include "listings.h"

#include "../report/lines.h"
#include "../report/log_line.h"

#include <guardjit/detail/scan.h>

#include <map>

namespace guardjit::tools {
namespace {

constexpr std::string_view kBlanks = " \t";

/// The name in `class NAME(torch.nn.Module):`. A log puts a path before that.
std::optional<std::string_view> class_name(std::string_view line) {
  if (line.starts_with('#') || !eat_end(line, "(torch.nn.Module):") || !contains(line, "class "))
    return std::nullopt;
  return take_after_last(line, "class ");
}

/// What the line above a class calls it.
std::optional<std::string_view> title_in(std::string_view line) {
  if (line.ends_with("ExportedProgram:"))
    return "ExportedProgram";
  if (eat(line, "===== ") && eat_end(line, " ====="))
    return line;
  return std::nullopt;
}

/// Whether the next line quotes the user's source, as in a traceback.
bool introduces_source(std::string_view line) {
  return line.starts_with("File \"") || line.starts_with("TRACE starts_line ") ||
         line.starts_with("TRACE FX call ") || line.starts_with("TRACE inlined call ");
}

class Stream {
public:
  explicit Stream(std::vector<Listing>& listings) : listings_(listings) {}

  void add_line(std::string_view line, std::uint32_t number, std::uint32_t margin) {
    const std::string_view words = trimmed(line, kBlanks);
    const bool is_header = graph::starts_graph(words);
    const bool is_quoted = is_header && introduces_source(previous_);
    if (const auto name = class_name(words))
      start_class(*name);
    else if (is_header && !is_quoted)
      start_graph(words.starts_with("def "), line.find_first_not_of(kBlanks));
    if (current_ && !is_quoted)
      listings_[*current_].add_line(line, number, margin);
    previous_ = words;
  }

private:
  struct Function {
    std::size_t indentation, listing;
  };

  Listing& start_listing() {
    current_ = listings_.size();
    return listings_.emplace_back();
  }

  /// The listing starts here, so that a class which lacks its function is an error.
  void start_class(std::string_view name) {
    const auto title = title_in(previous_);
    if (title)
      enclosing_.clear();
    start_listing().title = title.value_or(name);
    awaits_function_ = true;
  }

  void start_graph(bool is_function, std::size_t indentation) {
    if (!std::exchange(awaits_function_, false) || !is_function) {
      enclosing_.clear();
      start_listing();
      return;
    }
    while (!enclosing_.empty() && enclosing_.back().indentation >= indentation)
      enclosing_.pop_back();
    if (!enclosing_.empty())
      listings_[*current_].parent = enclosing_.back().listing;
    enclosing_.push_back({indentation, *current_});
  }

  std::vector<Listing>& listings_;
  std::optional<std::size_t> current_;
  bool awaits_function_ = false;
  std::vector<Function> enclosing_;
  std::string previous_;
};

/// A graph's own line may quote a log, in a string or a comment.
std::optional<LogLine> as_logged(std::string_view line) {
  const std::optional<LogLine> logged = LogLine::parse(line);
  const bool is_quoted = logged && (line.starts_with("    ") || line.starts_with('\t')) &&
                         logged->prefix.find_first_of("#=(") != std::string_view::npos;
  return is_quoted ? std::nullopt : logged;
}

class Streams {
public:
  void add_line(std::string_view line, std::uint32_t number) {
    // Lines passes over empty lines, but a string in a graph's text may hold some.
    while (++last_number_ < number)
      unprefixed_.add_line("", last_number_, 0);
    last_number_ = number;

    const std::optional<LogLine> logged = as_logged(line);
    if (!logged)
      return unprefixed_.add_line(line, number, 0);
    const Writer writer(task_label(logged->prefix), logged->rank, logged->pid, logged->artifact);
    logged_.try_emplace(writer, listings)
        .first->second.add_line(logged->message, number, logged->message.begin() - line.begin());
  }

  std::vector<Listing> listings;

private:
  using Writer = std::tuple<std::string, std::optional<std::uint32_t>, std::uint64_t, std::string>;

  Stream unprefixed_{listings};
  std::map<Writer, Stream> logged_;
  std::uint32_t last_number_ = 0;
};

} // namespace

void Listing::add_line(std::string_view line, std::uint32_t number, std::uint32_t margin) {
  ++lines_;
  if (runs_.empty() || runs_.back().margin != margin ||
      number - runs_.back().line_in_file != lines_ - runs_.back().line)
    runs_.push_back({lines_, number, margin});
  text_.append(lines_ > 1, '\n').append(line);
}

Result<graph::ParsedGraph> Listing::parse(const std::string& file) const {
  return graph::parse_graph(text_, [this, file](std::uint32_t line, std::uint32_t column) {
    const Run& run = *std::prev(std::ranges::upper_bound(runs_, line, {}, &Run::line));
    return Location{file, run.line_in_file + (line - run.line), run.margin + column};
  });
}

std::vector<Listing> find_listings(const std::function<std::string_view()>& read,
                                   const std::string& file) {
  constexpr std::size_t kLimit = graph::ParsedGraph::kMaxBytes;
  Streams streams;
  Lines lines(kLimit, [&](std::string_view line, bool) { streams.add_line(line, lines.number()); });
  std::size_t size = 0;
  bool is_binary = false;
  for (std::string_view bytes; !(bytes = read()).empty();) {
    size += bytes.size();
    if (size > kLimit)
      throw Error({file, 1, 1}, "expected at most 1 GiB, found more");
    is_binary |= bytes.find('\0') != bytes.npos;
    lines.feed(bytes);
  }
  lines.finish();
  if (streams.listings.empty())
    throw Error({file, 1, 1}, is_binary ? "expected UTF-8 text, found UTF-16 or binary data"
                                        : "found no graph: print one, or log them with "
                                          "TORCH_LOGS=graph_code or aot_graphs");
  return std::move(streams.listings);
}

} // namespace guardjit::tools
