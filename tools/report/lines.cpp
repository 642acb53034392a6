#include "lines.h"

#include "json.h"
#include "scan.h"

#include <utility>

namespace guardjit::tools {

using std::string_view;

namespace {

/// Removes what follows an escape character, as ECMA-48 lays it out.
void skip_sequence(string_view& text) {
  // A title or a link runs up to a bell or to another escape.
  if (eat(text, "]")) {
    text.remove_prefix(std::min(text.find_first_of("\a\x1b"), text.size()));
    eat(text, "\a");
    return;
  }
  const char first_final = eat(text, "[") ? '@' : '0';
  while (!text.empty() && text[0] >= ' ' && text[0] < first_final)
    text.remove_prefix(1);
  text.remove_prefix(text.empty() ? 0 : 1);
}

/// Ray prints a line once for all the workers that wrote it, and the first time explains that.
void remove_ray_suffix(string_view& line) {
  if (line.ends_with(" across cluster]") ||
      (line.ends_with(" for more options.)") && contains(line, " across cluster]")))
    take_after_last(line, " [repeated ");
}

/// Kubernetes' runtimes write "TIME stderr F text", with a P if the text goes on.
std::optional<WrappedText> parse_cri(string_view line) {
  constexpr std::size_t kDateLength = 10;
  if (line.size() <= kDateLength || line[kDateLength] != 'T')
    return {};
  take_until(line, " ");
  const string_view stream = take_until(line, " "), tag = take_until(line, " ");
  if ((stream != "stdout" && stream != "stderr") || (tag != "F" && tag != "P"))
    return {};
  return WrappedText{std::string(line), stream == "stderr", tag == "P"};
}

} // namespace

void Lines::feed(string_view bytes) { split(file_, bytes); }

void Lines::finish() {
  end_line(file_, "", false);
  for (Stream& stream : wrapped_)
    end_line(stream, "", false);
}

void Lines::split(Stream& stream, string_view bytes) {
  // Progress bars end their lines in a carriage return alone.
  std::size_t start = 0, newline = bytes.find('\n'), carriage_return = bytes.find('\r');
  for (std::size_t end = 0; (end = std::min(newline, carriage_return)) != bytes.npos;) {
    end_line(stream, bytes.substr(start, end - start));
    start = end + 1;
    stream.newlines += end == newline;
    (end == newline ? newline : carriage_return) = bytes.find(bytes[end], start);
  }
  hold(stream, bytes.substr(start));
}

void Lines::hold(Stream& stream, string_view bytes) {
  if (stream.is_oversized)
    return;
  stream.is_oversized = stream.held.size() + bytes.size() > limit_;
  if (stream.is_oversized) {
    ++oversized_;
    stream.held.clear();
  } else {
    stream.held += bytes;
  }
}

void Lines::end_line(Stream& stream, string_view rest, bool is_ended) {
  string_view line = rest;
  if (!stream.held.empty() || stream.is_oversized || rest.size() > limit_) {
    hold(stream, rest);
    line = stream.held;
  }
  eat(line, "\xef\xbb\xbf");
  if (!line.empty() && !(&stream == &file_ && unwrap(line)))
    deliver(line, is_ended);
  stream.held.clear();
  stream.is_oversized = false;
}

bool Lines::unwrap(string_view line) {
  if (line[0] != '{' && !is_digit(line[0]))
    return false;
  const auto piece = line[0] == '{' ? parse_wrapped(line) : parse_cri(line);
  if (!piece)
    return false;
  Stream& stream = wrapped_[piece->is_stderr];
  split(stream, piece->text);
  if (!piece->is_partial)
    end_line(stream, "");
  return true;
}

void Lines::deliver(string_view line, bool is_ended) {
  if (line.find('\x1b') != line.npos) {
    plain_ = take_until(line, "\x1b");
    while (!line.empty()) {
      skip_sequence(line);
      plain_ += take_until(line, "\x1b");
    }
    line = plain_;
  }
  // A paste into a web page loses the escape characters, and keeps the rest of each colour code.
  const bool had_colour = eat_end(line, "[0m");
  line = line.substr(0, line.find_last_not_of(' ') + 1);
  remove_ray_suffix(line);
  if (had_colour)
    eat_end(line, "[32m");
  line = line.substr(0, line.find_last_not_of(' ') + 1);
  if (!line.empty())
    take_(line, is_ended);
}

} // namespace guardjit::tools
