#include "log_reader.h"

#include "scan.h"

#include <fmt/format.h>

#include <algorithm>

namespace guardjit::tools {

using std::string_view;

namespace {

constexpr std::size_t kMaxProcesses = 20'000;
constexpr std::size_t kMaxOpenRecords = 256;
constexpr string_view kOtherOutput = "line of other output";

bool is_envelope(const LogLine& line) {
  return !line.id && line.artifact.empty() && line.message.starts_with("{\"");
}

bool may_tell_of_compiles(const LogLine& line) {
  return line.id && (line.artifact == "guards" || line.artifact == "graph_code" ||
                     line.artifact.starts_with("recompiles") ||
                     contains(line.message, "torch._dynamo hit config."));
}

} // namespace

void LogReader::feed(string_view bytes) {
  // Progress bars end their lines in a carriage return alone.
  for (std::size_t newline = bytes.find('\n');;) {
    const std::size_t end = std::min(newline, bytes.substr(0, newline).find('\r'));
    if (end == bytes.npos)
      return hold(bytes);
    end_line(bytes.substr(0, end));
    bytes.remove_prefix(end + 1);
    if (newline != bytes.npos)
      newline = end == newline ? bytes.find('\n') : newline - end - 1;
  }
}

void LogReader::end_line(string_view rest) {
  if (held_.empty() && !is_oversized_ && rest.size() <= collector_.limits().line)
    return take_line(rest);
  hold(rest);
  if (!std::exchange(is_oversized_, false))
    take_line(held_);
  held_.clear();
}

void LogReader::hold(string_view bytes) {
  if (is_oversized_)
    return;
  is_oversized_ = held_.size() + bytes.size() > collector_.limits().line;
  if (is_oversized_) {
    ++skipped_["oversized line"];
    held_.clear();
  } else {
    held_ += bytes;
  }
}

void LogReader::take_line(string_view text) {
  text = text.substr(0, text.find_last_not_of(' ') + 1);
  if (text.empty())
    return;
  if (text.starts_with('\t') && take_payload(text))
    return;
  const auto line = LogLine::parse(text);
  if (!line) {
    if (!take_payload(text))
      ++skipped_[kOtherOutput];
  } else if (is_envelope(*line)) {
    take_record(*line);
  } else if (!(may_tell_of_compiles(*line) || with_pid_.contains({line->pid, false})) ||
             !process(*line, false, line->rank).take_message(*line)) {
    ++skipped_[kOtherOutput];
  }
}

bool LogReader::take_payload(string_view text) {
  const auto has_tab_after = [&](const OpenRecord& record) {
    return text.size() > record.prefix.size() && text[record.prefix.size()] == '\t';
  };
  auto record = std::ranges::find_if(open_, [&](const OpenRecord& each) {
    return has_tab_after(each) && text.starts_with(each.prefix);
  });
  // A prefix that holds the time is never the same twice, and a BOM is on the first line alone.
  if (record == open_.end() && !open_.empty() &&
      (has_tab_after(open_[0]) || text.starts_with('\t')))
    record = open_.begin();
  if (record == open_.end())
    return false;
  if (record->process)
    record->process->take_payload(
        text.substr(has_tab_after(*record) ? record->prefix.size() + 1 : 1));
  return true;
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
    return;
  }
  if (interest == Interest::Unneeded) {
    if (processes_.empty())
      process(line, true, line.rank);
    return;
  }
  auto envelope = parse_envelope(line.message, files_[line.pid]);
  if (!envelope) {
    ++skipped_["damaged record"];
    return;
  }
  open_[0].process = &process(line, true, envelope->rank ? envelope->rank : line.rank);
  if (auto* file = std::get_if<record::FileName>(&envelope->content))
    files_[line.pid][file->number] = std::move(file->path);
  open_[0].process->take_record(std::move(*envelope), line.time);
}

ProcessLog& LogReader::process(const LogLine& line, bool is_trace,
                               std::optional<std::uint32_t> rank) {
  std::vector<ProcessLog*>& candidates = with_pid_[{line.pid, is_trace}];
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

/// A last line without a newline is either from an editor, or cut in the middle of a value.
bool LogReader::is_whole(string_view last_line) const {
  const auto line = LogLine::parse(last_line);
  if (line && is_envelope(*line))
    return parse_envelope(line->message, {}).has_value();
  if (line && line->artifact.starts_with("recompiles"))
    return contains(last_line, "  # ") || contains(last_line, ", actual ") ||
           contains(last_line, " changed: ") || contains(line->message, "-   ");
  if (line)
    return true;
  return open_.empty() || last_line.ends_with('}') || contains(last_line, "latency");
}

bool LogReader::finish() && {
  bool is_cut_short = !held_.empty() && !is_whole(held_);
  if (!is_cut_short)
    take_line(held_);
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
    is_cut_short |= std::move(*each).finish();

  collector_.skip("record cut short", is_cut_short);
  for (const auto& [what, count] : skipped_)
    collector_.skip(what, count);
  return true;
}

} // namespace guardjit::tools
