#include <guardjit/report/graph_break.h>

#include "wording.h"

#include <guardjit/detail/scan.h>

#include <fmt/format.h>

namespace guardjit::report {
namespace {

using std::string;
using std::string_view;

constexpr std::size_t kMaxLength = 1000;
/// From 2.7 on, this follows the title of a message.
constexpr string_view kExplanation = "\n  Explanation: ";

string_view first_line(string_view text) { return trimmed(take_until(text, "\n")); }

/// A full stop ends it, unless that is in brackets, in quoted code or in an abbreviation.
string_view first_sentence(string_view text) {
  text = first_line(text);
  int depth = 0;
  bool is_code = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    is_code ^= c == '`';
    depth += int(c == '(' || c == '[') - int(c == ')' || c == ']');
    const string_view head = text.substr(0, at);
    if (c == '.' && depth <= 0 && !is_code && (at + 1 == text.size() || text[at + 1] == ' ') &&
        !head.ends_with("e.g") && !head.ends_with("i.e"))
      return head;
  }
  return text;
}

/// Empty if the message has no explanation.
string_view explanation_in(string_view message) {
  take_until(message, kExplanation);
  string_view line = first_line(message);
  // When an operator fails on fake tensors, its arguments come first and its own error last.
  if (const string_view error = take_after_last(line, "): got "); !error.empty())
    return error;
  return first_sentence(line);
}

string_view title_in(string_view message) {
  // A paragraph may come first, to say what Dynamo was doing.
  if (string_view rest = message; take_until(rest, "\n\n").ends_with(':') && !rest.empty())
    message = rest;
  eat(message, "Unsupported: ");
  return first_line(message);
}

} // namespace

GraphBreak graph_break(std::span<const Line> stack, string_view message) {
  GraphBreak found;
  if (!stack.empty())
    found.line = stack.back();
  if (Line own = user_line(stack); own != found.line)
    found.call_site = std::move(own);
  const string_view title = title_in(message), explanation = explanation_in(message);
  found.kind = shortened(title, kMaxLength);
  found.reason = shortened(explanation.empty() ? title : explanation, kMaxLength);
  found.skips_function = contains(first_line(message), "Skipping the function");
  return found;
}

string error_summary(string_view message) {
  const string_view explanation = explanation_in(message);
  string summary(trimmed(take_until(message, "\n")));
  if (!explanation.empty() && !summary.ends_with(':'))
    summary.append(": ").append(explanation);
  // A line such as "backend='inductor' raised:" only introduces the next.
  while (summary.ends_with(':') && !message.empty())
    if (const string_view line = trimmed(take_until(message, "\n")); !line.empty())
      summary.append(" ").append(line);
  return shortened(summary, kMaxLength);
}

string_view resumed_function(string_view name) {
  if (string_view rest = name;
      eat(rest, "torch_dynamo_resume_in_") && is_digits(take_after_last(rest, "_at_")))
    return rest;
  // This is the form of 2.1. That of 2.2, resume_in_f, could be a name of the user's.
  if (string_view rest = name; eat(rest, "<resume in ") && eat_end(rest, ">"))
    return rest;
  return name;
}

string after_break(string_view function, std::uint32_t line) {
  return fmt::format("{}, after the break at line {}", function, line);
}

} // namespace guardjit::report
