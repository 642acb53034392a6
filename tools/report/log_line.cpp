#include "log_line.h"

#include "scan.h"

#include <algorithm>

namespace guardjit::tools {

using std::string_view;

namespace {

/// In both, 0 stands for any digit. The first follows the level.
constexpr string_view kStamp = "0000 00:00:00.000000 ", kOldStamp = "[0000-00-00 00:00:00,000]";

bool fits(string_view text, string_view pattern) {
  return std::ranges::equal(
      text, pattern, [](char c, char wanted) { return wanted == '0' ? is_digit(c) : c == wanted; });
}

/// Where the level is.
std::size_t find_stamp(string_view text) {
  constexpr std::size_t kDot = kStamp.find('.') + 1;
  for (std::size_t dot = kDot; (dot = text.find('.', dot)) != text.npos; ++dot)
    if (fits(text.substr(dot - kDot + 1, kStamp.size()), kStamp) &&
        contains("VDIWEC", text.substr(dot - kDot, 1)))
      return dot - kDot;
  return text.npos;
}

/// From "01" and "02 06:45:19.150", which have been checked. PyTorch logs whole milliseconds.
double seconds_in_year(string_view month, string_view rest) {
  constexpr int kDaysBefore[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334};
  const auto at = [&](std::size_t start, std::size_t size) {
    return *to_number<int>(rest.substr(start, size));
  };
  const int day = kDaysBefore[std::clamp(*to_number<int>(month), 1, 12) - 1] + at(0, 2);
  return ((day * 24 + at(3, 2)) * 60 + at(6, 2)) * 60 + at(9, 2) + at(12, 3) * 1e-3;
}

/// Takes what is between the brackets, with or without an attempt. False if it is no id.
bool set_id(LogLine& line, string_view text) {
  const auto id = CompileId::parse(take_until(text, "_"));
  if (id && id->frame())
    line.id = id.value();
  return bool(id);
}

/// Removes the "[0/1] " that `head` may end with.
void take_last_id(LogLine& line, string_view& head) {
  if (string_view rest = head; eat_end(rest, "] ") && set_id(line, take_after_last(rest, "[")))
    head = rest;
}

void take_message(LogLine& line, string_view text) {
  if (eat(text, "[__")) {
    line.artifact = take_until(text, "]");
    eat(text, " ");
  }
  line.message = text;
}

std::optional<LogLine> parse_stamped(string_view text) {
  const std::size_t level = find_stamp(text);
  if (level == text.npos)
    return {};
  LogLine line{.prefix = text.substr(0, level),
               .time = seconds_in_year(text.substr(level + 1, 2), text.substr(level + 3))};
  text = text.substr(level + 1 + kStamp.size());
  eat(text, " ");
  line.pid = to_number<std::uint64_t>(take_until(text, " ")).value_or(0);
  take_until(text, "]");
  eat(text, " ");
  if (string_view rest = text;
      !rest.starts_with("[__") && eat(rest, "[") && set_id(line, take_until(rest, "]"))) {
    text = rest;
    eat(text, " ");
  }
  take_message(line, text);
  return line;
}

std::optional<LogLine> parse_old(string_view text) {
  LogLine line;
  string_view head = take_until(text, "_dynamo.");
  if (text.empty() || !eat_end(head, "torch."))
    return {};
  take_last_id(line, head);
  eat_end(head, " ");
  const string_view stamp = head.substr(head.size() - std::min(head.size(), kOldStamp.size()));
  if (!fits(stamp, kOldStamp))
    return {};
  line.prefix = head.substr(0, head.size() - stamp.size());
  line.time = seconds_in_year(stamp.substr(6, 2), stamp.substr(9));
  string_view logger = take_until(text, ": [");
  line.artifact = take_after_last(logger, ".__");
  take_until(text, "]");
  eat(text, " ");
  line.message = text;
  return line;
}

std::optional<LogLine> parse_trimmed(string_view text) {
  const std::size_t tag = text.find("[__");
  if (tag == text.npos)
    return {};
  LogLine line{.prefix = text.substr(0, tag)};
  take_last_id(line, line.prefix);
  take_message(line, text.substr(tag));
  return line;
}

} // namespace

std::optional<LogLine> LogLine::parse(string_view text) {
  std::optional<LogLine> line = parse_stamped(text);
  if (!line)
    line = parse_old(text);
  if (!line)
    line = parse_trimmed(text);
  if (line && !line->prefix.empty())
    line->rank = to_number<std::uint32_t>(between(line->prefix, "[rank", "]"));
  return line;
}

string_view task_label(string_view prefix) {
  // These are torchrun's, kubectl's and Ray's. A time may come before them.
  constexpr std::pair<string_view, string_view> kAround[] = {
      {"[default", "]:"}, {"[pod/", "] "}, {" pid=", ") "}};
  for (const auto& [open, close] : kAround)
    if (contains(prefix, open))
      return between(prefix, open, close);
  // Open MPI has "[1,0]<stderr>:".
  if (string_view head = prefix.substr(0, prefix.find("]<std")); head.size() < prefix.size())
    return take_after_last(head, "[");
  // Slurm has "3: ", and Docker Compose "name-1  | ".
  string_view rest = trimmed(prefix);
  const string_view word = take_until(rest, " ");
  if (word.ends_with(':'))
    return is_digits(word.substr(0, word.size() - 1)) ? word : "";
  const auto is_in_name = [](char c) { return is_word_char(c) || c == '-' || c == '.'; };
  return trimmed(rest).starts_with('|') && std::ranges::all_of(word, is_in_name) ? word : "";
}

} // namespace guardjit::tools
