// Rewrites Python expressions in one pass, from the inside out. It needs only their quotes and
// brackets, so text that is no expression comes through unharmed.

#include "spelling.h"

#include <guardjit/report/difference.h>

namespace guardjit::report {
namespace {

using std::string;
using std::string_view;

/// Just past the character at `at`, or past the whole string if one opens there.
std::size_t token_end(string_view text, std::size_t at) {
  const std::size_t length = is_quote(text[at]) ? quoted_length(text.substr(at)) : 1;
  return length ? at + length : text.size();
}

/// What is inside a quoted string. Empty for anything else.
string_view unquoted(string_view text) {
  const bool is_string = text.size() > 2 && is_quote(text[0]) && quoted_length(text) == text.size();
  return is_string ? text.substr(1, text.size() - 2) : "";
}

/// The step to a member: .weight, [3] or ['two words'].
string member(string_view quoted) {
  const string_view name = unquoted(quoted);
  return is_name(name) ? "." + string(name) : "[" + string(is_digits(name) ? name : quoted) + "]";
}

string global(string_view name) {
  if (name.starts_with("__builtins_dict__"))
    return "__builtins__";
  if (!eat(name, "__import_"))
    return string(name);
  string module;
  while (contains(name, "_dot_"))
    module.append(take_until(name, "_dot_")) += '.';
  return module.append(name);
}

class Speller {
public:
  explicit Speller(string_view text) : text_(text) {}

  string spell() {
    while (at_ < text_.size()) {
      const char c = text_[at_];
      const std::size_t end = token_end(text_, at_);
      out_.append(text_.substr(at_, end - at_));
      at_ = end;
      if (c == '(' || c == '[')
        open_.push_back({out_.size() - 1, 0});
      else if (c == ',' && !open_.empty())
        open_.back().comma = out_.size() - 1;
      else if ((c == ')' || c == ']') && !open_.empty())
        close(c);
    }
    return std::move(out_);
  }

private:
  /// Places in the output.
  struct Bracket {
    std::size_t at;
    std::size_t comma;
  };

  void close(char c) {
    const Bracket bracket = open_.back();
    open_.pop_back();
    // Each rewrite copies its operands, so a limit on depth keeps the pass linear.
    if (open_.size() > 32)
      return;
    const std::size_t floor = open_.empty() ? 0 : open_.back().at + 1;
    const auto rewritten = c == ']' ? subscript(bracket, floor) : call(bracket, floor);
    if (rewritten) {
      out_.resize(start_);
      out_ += *rewritten;
    }
  }

  string_view between(std::size_t open, std::size_t close) const {
    return string_view(out_).substr(open + 1, close - open - 1);
  }

  /// Whether `name` comes just before the bracket. If so, the rewrite starts there.
  bool follows(Bracket bracket, std::size_t floor, string_view name) {
    if (!string_view(out_).substr(floor, bracket.at - floor).ends_with(name))
      return false;
    start_ = bracket.at - name.size();
    return name[0] == '.' || start_ == 0 ||
           (!is_name_char(out_[start_ - 1]) && out_[start_ - 1] != '.');
  }

  std::optional<string> subscript(Bracket bracket, std::size_t floor) {
    const auto after = [&](string_view name) { return follows(bracket, floor, name); };
    const string_view key = between(bracket.at, out_.size() - 1), name = unquoted(key);
    if (is_digits(key) && after(".size()"))
      return ".size(" + string(key) + ")";
    if (is_digits(key) && after(".stride()"))
      return ".stride(" + string(key) + ")";
    if (name.empty())
      return {};
    if (after("L") || after("__builtins__"))
      return string(name);
    if (after("G"))
      return global(name);
    if (after("._modules") || after("._parameters") || after("._buffers") ||
        (is_name(name) && after(".__dict__")))
      return member(key);
    return {};
  }

  std::optional<string> call(Bracket bracket, std::size_t floor) {
    const auto after = [&](string_view name) { return follows(bracket, floor, name); };
    if (!bracket.comma) {
      // The modules of a list, in order.
      constexpr string_view kChildren = "._modules.values()";
      if (const string_view inner = between(bracket.at, out_.size() - 1);
          inner.ends_with(kChildren) && text_.substr(at_).starts_with('[') && after("list"))
        return string(inner.substr(0, inner.size() - kChildren.size()));
      if (after("dict.keys") || after("___as_tensor") || after("___from_numpy") ||
          after("from_numpy") || after("___unwrap_async_collective_tensor"))
        return string(between(bracket.at, out_.size() - 1));
      return {};
    }
    const string base(between(bracket.at, bracket.comma));
    string_view key = between(bracket.comma, out_.size() - 1);
    eat(key, " ");
    if (after("dict.__getitem__") || after("___tuple_iterator_getitem"))
      return base + "[" + string(key) + "]";
    if ((is_name(unquoted(key)) || is_digits(unquoted(key))) &&
        (after("getattr") || after("object.__getattribute__")))
      return base + member(key);
    return {};
  }

  string_view text_;
  std::size_t at_ = 0;
  string out_;
  std::vector<Bracket> open_;
  std::size_t start_ = 0;
};

/// Puts a star for each number that `is_masked`, given the text before and after it.
string masked(string_view text, bool (*is_masked)(string_view, string_view)) {
  string pattern;
  for (std::size_t at = 0, end = 0; at < text.size(); at = end) {
    string_view rest = text.substr(at);
    const bool is_number =
        is_digit(text[at]) && (at == 0 || !is_name_char(text[at - 1])) && take_number<double>(rest);
    end = is_number ? text.size() - rest.size() : token_end(text, at);
    pattern += is_number && is_masked(text.substr(0, at), rest) ? "*" : text.substr(at, end - at);
  }
  return pattern;
}

} // namespace

string user_spelling(string_view source) { return Speller(source).spell(); }

std::vector<string_view> steps(string_view source) {
  std::vector<string_view> result;
  std::size_t start = 0;
  const auto cut = [&](std::size_t at) {
    if (at > start)
      result.push_back(source.substr(start, at - start));
    start = at;
  };
  // A key may be a source itself, and is still one step.
  for (std::size_t at = 0, depth = 0; at < source.size();) {
    const char c = source[at];
    if (depth == 0 && (c == '.' || c == '['))
      cut(at);
    depth += c == '[';
    at = token_end(source, at);
    depth -= c == ']' && depth > 0;
    if (c == ']' && depth == 0)
      cut(at);
  }
  cut(source.size());
  return result;
}

string_view last_word(string_view code) {
  return {std::find_if_not(code.rbegin(), code.rend(), is_name_char).base(), code.end()};
}

bool is_index(string_view step) { return eat(step, "[") && eat_end(step, "]") && is_digits(step); }

string with_any_index(string_view source) {
  return masked(source, [](string_view before, string_view after) {
    return before.ends_with('[') && after.starts_with(']');
  });
}

string with_any_number(string_view condition) {
  return masked(condition, [](string_view before, string_view) {
    return !before.ends_with(".size(") && !before.ends_with(".stride(");
  });
}

string without_positions(string_view source) {
  string path;
  std::size_t open = 0;
  for (; eat(source, "list("); ++open) {
  }
  const std::vector<string_view> parts = steps(source);
  for (std::size_t i = 0; i < parts.size(); ++i)
    if (open > 0 && parts[i] == ".values())" && i + 1 < parts.size() && is_index(parts[i + 1])) {
      path += "[*]";
      --open, ++i;
    } else {
      path += parts[i].starts_with("[list(") ? "[*]" : parts[i];
    }
  string lists;
  for (; open > 0; --open)
    lists += "list(";
  return lists + path;
}

std::optional<string> dict_of_key(string_view source) {
  string_view position = take_after_last(source, ")[");
  if (!eat_end(position, "]") || (!is_digits(position) && position != "*") ||
      !eat(source, "list(") || source.ends_with(".values()"))
    return {};
  eat_end(source, "._modules");
  return string(source);
}

std::pair<string, string> last_member(string_view source) {
  const std::vector<string_view> parts = steps(source);
  string_view key = parts.size() > 1 ? parts.back() : "";
  source.remove_suffix(key.size());
  if (eat(key, "."))
    return {string(source), "'" + string(key) + "'"};
  eat(key, "[");
  eat_end(key, "]");
  return {string(source), string(key)};
}

} // namespace guardjit::report
