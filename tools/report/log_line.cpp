#include "log_line.h"

#include "scan.h"

#include <algorithm>

namespace guardjit::tools {

using std::string_view;

namespace {

/// What follows the level, with 0 for any digit.
constexpr string_view kStamp = "0000 00:00:00.000000 ";

/// Where the level is.
std::size_t find_stamp(string_view text) {
  constexpr std::size_t kDot = kStamp.find('.') + 1;
  const auto fits = [](char c, char wanted) { return wanted == '0' ? is_digit(c) : c == wanted; };
  for (std::size_t dot = kDot; (dot = text.find('.', dot)) != text.npos; ++dot)
    if (std::ranges::equal(text.substr(dot - kDot + 1, kStamp.size()), kStamp, fits) &&
        contains("VDIWEC", text.substr(dot - kDot, 1)))
      return dot - kDot;
  return text.npos;
}

double seconds_in_year(string_view stamp) {
  constexpr int kDaysBefore[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334};
  const auto at = [&](std::size_t start, std::size_t size) {
    return *to_number<int>(stamp.substr(start, size));
  };
  const int day = kDaysBefore[std::clamp(at(0, 2), 1, 12) - 1] + at(2, 2);
  return ((day * 24 + at(5, 2)) * 60 + at(8, 2)) * 60 + at(11, 2) + at(14, 6) * 1e-6;
}

} // namespace

std::optional<LogLine> LogLine::parse(string_view text) {
  LogLine line;
  if (const std::size_t level = find_stamp(text); level != text.npos) {
    line.prefix = text.substr(0, level);
    line.time = seconds_in_year(text.substr(level + 1));
    text = text.substr(level + 1 + kStamp.size());
    eat(text, " ");
    line.pid = to_number<std::uint64_t>(take_until(text, " ")).value_or(0);
    take_until(text, "]");
    eat(text, " ");
  } else if (const std::size_t tag = text.find("] [__"); tag != text.npos) {
    line.prefix = text.substr(0, text.rfind('[', tag));
    text.remove_prefix(line.prefix.size());
  } else {
    return {};
  }
  line.rank = to_number<std::uint32_t>(between(line.prefix, "[rank", "]"));

  if (string_view rest = text; !rest.starts_with("[__") && eat(rest, "[")) {
    string_view with_attempt = take_until(rest, "]");
    if (const auto id = CompileId::parse(take_until(with_attempt, "_"))) {
      line.id = id->frame() ? std::optional(id.value()) : std::nullopt;
      text = rest;
      eat(text, " ");
    }
  }
  if (eat(text, "[__")) {
    line.artifact = take_until(text, "]");
    eat(text, " ");
  }
  line.message = text;
  return line;
}

} // namespace guardjit::tools
