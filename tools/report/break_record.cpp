// A record has one of these layouts:
//
//   From 2.6    Graph break in user code at path:line     A repeat has a remark in the first line,
//               [Graph Break ]Reason: message             and no stack.
//               User code traceback:
//               stack
//   2.3 to 2.5  Graph break: from user code at:           Later releases keep it, in changing
//   words,
//               stack                                     for a break that skips its function.
//               traceback, which ends in the message
//   Up to 2.2   Graph break: message from user code at:
//               stack

#include "break_record.h"

#include "reasons.h"
#include "scan.h"

namespace guardjit::tools {

using report::Line;
using std::string_view;

namespace {

constexpr string_view kPlace = " in user code at ", kOldStart = "Graph break: ";
constexpr string_view kTraceback = "Traceback (most recent call last):";

std::vector<Line> stack_in(string_view text) {
  std::vector<Line> stack;
  for (text = take_until(text, kTraceback); !text.empty();)
    add_stack_line(stack, take_until(text, "\n"));
  return stack;
}

std::optional<report::GraphBreak> parse_old(string_view record) {
  const std::vector<Line> stack = stack_in(record);
  if (stack.empty())
    return {};
  string_view rest = record;
  const bool skips = eat(rest, "skip: ") || contains(rest.substr(0, rest.find('\n')), "in a skip");
  string_view message = rest.substr(0, rest.find("from user code at:"));
  if (message.empty() || skips) {
    take_until(rest, kTraceback);
    message = take_after_last(rest, "\ntorch._dynamo.exc.");
    take_until(message, ": ");
  }
  report::GraphBreak found = report::graph_break(stack, message);
  found.skips_function = skips;
  return found;
}

} // namespace

bool starts_break(string_view line) {
  return line.starts_with(kOldStart) ||
         (line.starts_with("Graph break ") && contains(line, kPlace));
}

std::optional<report::GraphBreak> parse_break(string_view record) {
  if (eat(record, kOldStart))
    return parse_old(record);
  string_view path = take_until(record, "\n");
  take_until(path, kPlace);
  const auto number = to_number<std::uint32_t>(take_after_last(path, ":"));
  if (!number || path.empty())
    return {};
  take_until(record, "Reason: ");
  const string_view message = take_until(record, "\nUser code traceback:");
  std::vector<Line> stack = stack_in(record);
  if (stack.empty() || stack.back().file != path || stack.back().number != *number)
    stack.push_back({std::string(path), *number});
  return report::graph_break(stack, message);
}

} // namespace guardjit::tools
