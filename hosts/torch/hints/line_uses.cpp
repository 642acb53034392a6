#include "line_uses.h"

#include <guardjit/detail/scan.h>

#include <algorithm>

namespace guardjit::report {
namespace {

using std::string;
using std::string_view;
using Marks = std::initializer_list<string_view>;

/// A longer line is not read, since each use on it looks back to its start.
constexpr std::size_t kMaxLine = 500;

bool starts_with_any(string_view text, Marks marks) {
  return std::ranges::any_of(marks, [&](string_view mark) { return text.starts_with(mark); });
}
bool ends_with_any(string_view text, Marks marks) {
  return std::ranges::any_of(marks, [&](string_view mark) { return text.ends_with(mark); });
}
bool contains_any(string_view text, Marks marks) {
  return std::ranges::any_of(marks, [&](string_view mark) { return contains(text, mark); });
}

std::size_t find_word(string_view code, string_view word, std::size_t from = 0) {
  for (std::size_t at = from; !word.empty() && (at = code.find(word, at)) != code.npos; ++at)
    if (const std::size_t end = at + word.size(); (at == 0 || !is_name_char(code[at - 1])) &&
                                                  (end == code.size() || !is_name_char(code[end])))
      return at;
  return code.npos;
}

bool mentions(string_view code, string_view name) { return find_word(code, name) != code.npos; }

/// The line without its comment, and without the parameters of a function that it defines.
string_view body(string_view code) {
  code = take_until(code, "  #");
  if (code.starts_with("def "))
    take_until(code, "):");
  if (const std::size_t at = find_word(code, "lambda"); at != code.npos)
    take_until(code = code.substr(at), ":");
  return trimmed(code);
}

/// The last name in a source, which may be a key: "t" for "self.t[0]" or "options['t']".
string_view last_name(string_view source) {
  for (string_view rest = source; eat_end(rest, "]") && is_digits(take_after_last(rest, "["));)
    source = rest;
  eat_end(source, "']");
  const auto start = std::find_if_not(source.rbegin(), source.rend(), is_name_char).base();
  return {start, source.end()};
}

enum class Bracket : std::uint8_t { None, Call, Subscript };

/// The innermost call or subscript that is open at the end of `code`.
Bracket open_bracket(string_view code) {
  for (int depth = 0; !code.empty();) {
    const char c = code.back();
    code.remove_suffix(1);
    depth += c == ')' || c == ']';
    if (c != '(' && c != '[')
      continue;
    if (depth > 0)
      --depth;
    else if (!code.empty() && (is_name_char(code.back()) || ends_with_any(code, {")", "]"})))
      return c == '[' ? Bracket::Subscript : Bracket::Call;
  }
  return Bracket::None;
}

} // namespace

LineUses::LineUses(const Difference& difference) {
  const string_view code = difference.line.code.size() > kMaxLine ? "" : body(difference.line.code);
  const string source = user_spelling(difference.source);
  const string_view name = last_name(source);
  branches = mentions(code, "if") || mentions(code, "elif") || mentions(code, "while") ||
             code.starts_with("match ");
  for (std::size_t at = 0; (at = find_word(code, name, at)) != code.npos; at += name.size()) {
    string_view before = code.substr(0, at), after = code.substr(at + name.size());
    // The name of a keyword argument is no use of the value.
    if (after.starts_with('=') && !after.starts_with("=="))
      continue;
    if (ends_with_any(before, {"['", "[\""}) && after.size() > 1) {
      before.remove_suffix(2);
      after.remove_prefix(2);
    }
    while (!before.empty() && (is_name_char(before.back()) || before.back() == '.'))
      before.remove_suffix(1);
    if (source.ends_with(']') && !source.ends_with("']") && after.starts_with('['))
      take_until(after, "]");
    is_named = true;
    add_use(trimmed(before), trimmed(after));
  }
  if (!is_named)
    guess(code);
}

void LineUses::add_use(string_view before, string_view after) {
  const Marks arithmetic = {"*", "/", "+", "-"}, comparisons = {"==", "!=", "<", ">", "<=", ">="};
  const Bracket bracket = open_bracket(before);
  // What is on the other side of an operator beside it. An argument such as `2 * slope` is a
  // number.
  const auto may_be_tensor = [&](string_view rest, bool is_before) {
    rest = trimmed(rest, "*/+- ");
    if (rest.empty() || bracket == Bracket::None)
      return !rest.empty();
    if (!is_before)
      return !is_digit(rest[0]);
    return ends_with_any(rest, {")", "]"}) || is_name(last_name(rest));
  };

  if (starts_with_any(after, comparisons) || ends_with_any(before, comparisons) ||
      starts_with_any(after, {".startswith(", ".endswith(", "in (", "in [", "in {", "not in (",
                              "not in [", "not in {"}) ||
      ends_with_any(before, {"' in", "\" in", "' not in", "\" not in"}) || before == "match")
    tests = true;
  else if (bracket == Bracket::Subscript)
    picks_item = true;
  else if (after.starts_with('[') && contains_any(after, {"] = ", "]="}) && before.empty())
    sets_item = true;
  else if (starts_with_any(after, {".append(", ".extend("}))
    appends = true;
  else if ((starts_with_any(after, arithmetic) && may_be_tensor(after, false)) ||
           (ends_with_any(before, arithmetic) && may_be_tensor(before, true)) ||
           ends_with_any(before, {"*=", "/=", "+=", "-="}))
    computes = true;
  else
    does_more = true;
}

/// Some name on the line is the value's, so look for uses of any.
void LineUses::guess(string_view code) {
  tests = contains_any(code, {"== '", "== \"", "!= '", "!= \"", ".startswith(", ".endswith("});
  for (string_view rest = code; contains(rest, "[") && !picks_item;) {
    take_until(rest, "[");
    picks_item = is_name(rest.substr(0, rest.find(']')));
  }
}

} // namespace guardjit::report
