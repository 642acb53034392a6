#include "constants.h"
#include "expressions.h"

#include <guardjit/detail/scan.h>

#include <algorithm>

namespace guardjit::tools {
namespace {

std::int64_t index_until(Lexer& in, std::string_view close) {
  const std::int64_t index = parse_integer(in);
  in.expect(close);
  return index;
}

/// After `size(`, the rest of `size(0)` or `size()[0]`.
std::int64_t dimension(Lexer& in) {
  if (!in.accept(")"))
    return index_until(in, ")");
  in.expect("[");
  return index_until(in, "]");
}

bool is_call_of(const Source& source, std::string_view method) {
  return source.access() == Access::Call && source.base().access() == Access::Attr &&
         source.base().key() == method;
}

/// A root, `type(b)`, `list(b)[k]` or `list(b.values())[k]`.
Source head(Lexer& in) {
  if (!at_source(in) || at_root(in))
    return parse_root(in);
  const bool is_type = in.next().text == "type";
  in.expect("(");
  const Source inner = parse_source(in);
  in.expect(")");
  if (is_type)
    return inner.type();
  in.expect("[");
  const std::int64_t index = index_until(in, "]");
  if (is_call_of(inner, "values"))
    return inner.base().base().value_at(index);
  return (is_call_of(inner, "keys") ? inner.base().base() : inner).key_at(index);
}

Source member(Lexer& in, const Source& base) {
  const std::string name = in.name("an attribute's name");
  if (name == "size" && in.accept_attached("("))
    return base.size(dimension(in));
  if (name == "stride" && in.accept_attached("("))
    return base.stride(dimension(in));
  if (name == "storage_offset" && in.accept_attached("(")) {
    in.expect(")");
    return base.storage_offset();
  }
  return base.attr(name);
}

} // namespace

bool at_root(const Lexer& in) {
  const std::string_view text = in.peek().text;
  return (text == "L" || text == "G" || text == "state") &&
         (in.peek(1).text == "." || in.peek(1).text == "[");
}

bool at_source(const Lexer& in) {
  return at_root(in) || in.peek().text == "type" || in.peek().text == "list";
}

Source parse_root(Lexer& in) {
  if (!at_root(in))
    in.fail("a source such as L.x, G.x or state.x");
  const std::string_view scope = in.next().text;
  // Messages show the name of a state as it is, so it must be plain.
  const bool in_brackets = scope != "state" && in.accept("[");
  if (!in_brackets)
    in.expect(".");
  if (in_brackets && in.peek().kind != Token::String)
    in.fail("a name in quotes");
  const std::string name = in_brackets ? parse_name(in, "a name") : in.name("a name");
  if (in_brackets)
    in.expect("]");
  return scope == "L"   ? Source::local(name)
         : scope == "G" ? Source::global(name)
                        : Source::state(name);
}

Source parse_source(Lexer& in) {
  const Lexer::Nested nested(in);
  Source source = head(in);
  while (true) {
    if (in.accept_attached(".")) {
      source = member(in, source);
    } else if (in.accept_attached("[")) {
      source = at_source(in) ? source.item(parse_source(in)) : source.item(parse_constant(in));
      in.expect("]");
    } else if (in.accept_attached("(")) {
      in.expect(")");
      source = source.referent();
    } else {
      return source;
    }
  }
}

std::string shorten_roots(std::string_view message) {
  std::string text;
  while (!message.empty()) {
    const bool starts_word = text.empty() || !(is_word_char(text.back()) || text.back() == '.');
    if (starts_word && (message.starts_with("L['") || message.starts_with("G['"))) {
      const std::string_view rest = message.substr(3);
      const std::string_view name(rest.begin(), std::ranges::find_if_not(rest, is_word_char));
      if (!name.empty() && rest.substr(name.size()).starts_with("']")) {
        text.append({message[0], '.'}).append(name);
        message = rest.substr(name.size() + 2);
        continue;
      }
    }
    text += message[0];
    message.remove_prefix(1);
  }
  return text;
}

} // namespace guardjit::tools
