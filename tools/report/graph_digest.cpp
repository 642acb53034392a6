#include "graph_digest.h"

#include "scan.h"

#include <boost/container_hash/hash.hpp>

namespace guardjit::tools {

using std::string;
using std::string_view;

namespace {

constexpr std::size_t kMaxNames = 1'000'000;

/// Removes a name or a number, a quoted string, or else one character.
string_view take_token(string_view& code) {
  std::size_t length = std::ranges::find_if_not(code, is_name_char) - code.begin();
  if (is_quote(code[0]))
    length = quoted_length(code) ? quoted_length(code) : code.size();
  const string_view token = code.substr(0, std::max<std::size_t>(length, 1));
  code.remove_prefix(token.size());
  return token;
}

/// "s77", "u0", "zf3".
bool is_symbol(string_view name) {
  return (eat(name, "s") || eat(name, "u") || eat(name, "zf") || eat(name, "zuf")) &&
         is_digits(name);
}

} // namespace

void GraphDigest::add_line(string_view line) {
  const string_view code = trimmed(line);
  const bool is_signature = code.starts_with("def forward(");
  has_begun_ |= is_signature;
  if (!has_begun_ || code.empty() || code.starts_with('#'))
    return;
  open_functions_ += int(is_signature) - int(code == "return" || code.starts_with("return "));
  // A constant tensor is printed without its values, and a submodule without its code.
  if (string_view rest = code; contains(take_until(rest, " = self."), ": \"") && !rest.empty())
    hides_something_ = true;
  hides_something_ |= numbers_.size() > kMaxNames;
  if (!hides_something_)
    add_code(code, is_signature);
}

void GraphDigest::add_code(string_view code, bool is_signature) {
  add("\n");
  int depth = 0;
  for (string_view previous; !code.empty();) {
    const string_view token = take_token(code);
    const bool is_annotated = code.starts_with(": \"");
    const bool is_defined = is_signature
                                ? previous == " " && !code.starts_with('(')
                                : previous.empty() && (is_annotated || code.starts_with(" = "));
    // An attribute and a keyword are not names of values.
    const bool is_keyword =
        depth > 0 && !is_signature && (code.starts_with(" = ") || code.starts_with('='));
    depth += int(token == "(") - int(token == ")");
    if (is_name(token) && previous != "." && !is_keyword)
      add_name(token, is_defined);
    else
      add(token);
    if (is_defined && is_annotated && eat(code, ": "))
      add_annotation(take_token(code));
    previous = token;
  }
}

void GraphDigest::add_annotation(string_view text) {
  for (text = trimmed(text, "\""); !text.empty();) {
    const string_view token = take_token(text);
    // The dtype comes before a bracket, and u8 is one.
    if (is_symbol(token) && !text.starts_with('['))
      add_name(token, !numbers_.contains(std::hash<string_view>()(token)));
    else
      add(token);
  }
}

void GraphDigest::add_name(string_view name, bool is_defined) {
  const std::size_t key = std::hash<string_view>()(name);
  if (is_defined)
    numbers_[key] = defined_++;
  if (const auto found = numbers_.find(key); found != numbers_.end())
    add("%" + std::to_string(found->second));
  else
    add(name);
}

void GraphDigest::add(string_view token) { boost::hash_combine(hash_, token); }

std::optional<std::size_t> GraphDigest::value() const {
  const bool is_whole = has_begun_ && open_functions_ == 0 && !hides_something_;
  return is_whole ? std::optional(hash_) : std::nullopt;
}

} // namespace guardjit::tools
