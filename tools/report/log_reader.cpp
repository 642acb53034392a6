#include "log_reader.h"

#include "scan.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace guardjit::tools {

using std::string_view;

namespace {

constexpr std::size_t kMaxProcesses = 20'000;
constexpr std::size_t kMaxOpenRecords = 256;

bool is_envelope(const LogLine& line) {
  return !line.id && line.artifact.empty() && line.message.starts_with("{\"");
}

bool may_tell_of_compiles(const LogLine& line) {
  return line.artifact.starts_with("recompiles") ||
         (line.id && (line.artifact == "guards" || line.artifact == "graph_code")) ||
         contains(line.message, kLimitWarning);
}

/// Whether the text is a record of a trace, and of a frame's second or later compile.
bool is_of_later_compile(string_view text) {
  return contains(text, "_compile_id") && !between(text, "_compile_id", ",").ends_with(": 0") &&
         contains(text, "frame_id");
}

/// If `text` is a launcher's prefix, a tab and more, returns the latter. That prefix must be like
/// `prefix`, which it does not equal if it holds the time.
std::optional<string_view> after_like_prefix(string_view text, string_view prefix) {
  std::size_t tab = text.find('\t');
  for (auto own = std::ranges::count(prefix, '\t'); own > 0 && tab != text.npos; --own)
    tab = text.find('\t', tab + 1);
  if (tab == text.npos || task_label(text.substr(0, tab)) != task_label(prefix))
    return {};
  // Some launchers leave out the last zeros of a time, or all of its fraction.
  const auto shape = std::views::filter([](char c) { return !is_digit(c) && c != '.'; });
  if (tab != prefix.size() && !std::ranges::equal(text.substr(0, tab) | shape, prefix | shape))
    return {};
  return text.substr(tab + 1);
}

} // namespace

LogReader::LogReader(Collector& collector, std::string name)
    : collector_(collector), name_(std::move(name)),
      lines_(collector.limits().line, std::bind_front(&LogReader::take_line, this)) {}

LogReader::Writer LogReader::writer_of(const LogLine& line) {
  const string_view label = line.prefix.empty() ? "" : task_label(line.prefix);
  return {line.pid, label.empty() ? 0 : std::hash<string_view>()(label)};
}

void LogReader::take_line(string_view text, bool is_ended) {
  if (!is_ended && !is_whole(text)) {
    is_cut_short_ = true;
    if (contains(text, "] {\""))
      note_unread(unread_.damaged);
    return;
  }
  if (text.starts_with('\t') && take_payload(text))
    return;
  auto line = LogLine::parse(text);
  // Inside a quoted string, a line has escapes and an end that would be taken for its values.
  if (line && std::ranges::count(line->prefix, '"') % 2 == 1)
    line.reset();
  if (line && is_envelope(*line))
    take_record(*line);
  else if (!(line && take_message(*line)) && !take_payload(text))
    pass_over(text);
}

bool LogReader::take_message(const LogLine& line) {
  return (may_tell_of_compiles(line) || with_writer_.contains({writer_of(line), false})) &&
         process(line, false, line.rank).take_message(line);
}

bool LogReader::take_payload(string_view text) {
  const auto give = [](const OpenRecord& record, string_view payload) {
    if (record.process)
      record.process->take_payload(payload);
    return true;
  };
  if (open_.empty() || text.find('\t') == text.npos)
    return false;
  for (const OpenRecord& record : open_)
    if (string_view rest = text; eat(rest, record.prefix) && eat(rest, "\t"))
      return give(record, rest);
  // A progress bar may have left its text before the record's first line.
  if (eat(text, "\t"))
    return give(open_[0], text);
  for (const OpenRecord& record : open_)
    if (const auto payload = after_like_prefix(text, record.prefix))
      return give(record, *payload);
  return false;
}

void LogReader::pass_over(string_view text) {
  // An exception quotes the message too, when the user has asked that recompiles raise.
  if (((contains(text, kRecompiling) || contains(text, kLimitWarning)) &&
       !contains(text, "RecompileError")) ||
      is_of_later_compile(text)) {
    ++skipped_["record of a recompile in an unknown layout"];
    note_unread(unread_.recompiles);
  } else {
    ++skipped_["line of other output"];
  }
}

void LogReader::note_unread(Unread::Records& records) {
  if (records.count++ == 0)
    records.first = fmt::format("{}:{}", name_, lines_.number());
}

void LogReader::take_record(const LogLine& line) {
  if (open_.empty() || open_[0].prefix != line.prefix) {
    std::erase_if(open_, [&](const OpenRecord& record) { return record.prefix == line.prefix; });
    open_.push_front({std::string(line.prefix), nullptr});
    open_.resize(std::min(open_.size(), kMaxOpenRecords));
  }
  open_[0].process = nullptr;

  const Interest interest = interest_in(line.message);
  if (interest == Interest::Unknown) {
    ++skipped_["record of an unknown kind"];
    if (is_of_later_compile(line.message))
      note_unread(unread_.damaged);
    return;
  }
  if (interest == Interest::Unneeded) {
    if (processes_.empty())
      process(line, true, line.rank);
    return;
  }
  FileNames& files = files_[writer_of(line)];
  auto envelope = parse_envelope(line.message, files);
  if (!envelope) {
    ++skipped_["damaged record"];
    note_unread(unread_.damaged);
    return;
  }
  open_[0].process = &process(line, true, envelope->rank ? envelope->rank : line.rank);
  if (auto* file = std::get_if<record::FileName>(&envelope->content))
    files[file->number] = std::move(file->path);
  open_[0].process->take_record(std::move(*envelope), line.time);
}

ProcessLog& LogReader::process(const LogLine& line, bool is_trace,
                               std::optional<std::uint32_t> rank) {
  std::vector<ProcessLog*>& candidates = with_writer_[{writer_of(line), is_trace}];
  // A process has no rank until it joins its group.
  for (ProcessLog* each : candidates)
    if (std::optional<std::uint32_t>& known = each->process.rank;
        !rank || !known || known == rank) {
      known = rank ? rank : known;
      return *each;
    }
  if (processes_.size() == kMaxProcesses)
    throw Error(fmt::format("expected at most {} processes in one file", kMaxProcesses));
  candidates.insert(
      candidates.begin(),
      &processes_.emplace_back(collector_, report::Process{rank, line.pid, name_}, line.time));
  return *candidates.front();
}

/// A last line without a newline is either from a paste, or cut in the middle of a value.
bool LogReader::is_whole(string_view last_line) const {
  const auto line = LogLine::parse(last_line);
  if (line && is_envelope(*line))
    return parse_envelope(line->message, {}).has_value();
  if (line && line->artifact.starts_with("recompiles"))
    return !is_cut_reason(line->message);
  if (line)
    return true;
  return open_.empty() || last_line.ends_with('}') || contains(last_line, "latency");
}

bool LogReader::finish() {
  lines_.finish();
  if (processes_.empty())
    return false;

  // The name of a trace has the rank, if its records do not.
  const auto rank_in_name = to_number<std::uint32_t>(between(name_, "torch_trace_rank_", "_"));
  std::vector<ProcessLog*> by_rank;
  for (ProcessLog& each : processes_) {
    each.process.rank = each.process.rank ? each.process.rank : rank_in_name;
    by_rank.push_back(&each);
  }
  std::ranges::stable_sort(by_rank, {}, [](const ProcessLog* each) { return each->process.rank; });
  for (ProcessLog* each : by_rank)
    is_cut_short_ |= std::move(*each).finish();

  collector_.skip("record cut short", is_cut_short_);
  collector_.skip("oversized line", lines_.oversized());
  for (const auto& [what, count] : skipped_)
    collector_.skip(what, count);
  return true;
}

} // namespace guardjit::tools
