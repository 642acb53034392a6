#include "argument_reader.h"

#include "names.h"
#include "repr.h"

#include <algorithm>

// Pointers into the text are positions, and never C strings.
// NOLINTBEGIN(bugprone-suspicious-stringview-data-usage)
namespace guardjit::graph {
namespace {

using Kind = Argument::Kind;

bool is_opening(char c) { return c == '(' || c == '[' || c == '{'; }
bool is_closing(char c) { return c == ')' || c == ']' || c == '}'; }

/// `2j` or `(1-2j)`
std::optional<Argument> parse_complex(std::string_view text) {
  double real = 0;
  if (eat(text, "(") && eat_end(text, ")")) {
    real = take_number<double>(text).value_or(0);
    eat(text, "+");
  }
  if (eat_end(text, "j"))
    if (const auto imaginary = to_number<double>(text))
      return std::complex(real, *imaginary);
  return std::nullopt;
}

/// A literal that needs neither quotes nor brackets. It always prints back as `text`.
std::optional<Argument> parse_literal(std::string_view text) {
  if (text == "None")
    return Argument();
  if (text == "True" || text == "False")
    return text == "True";
  if (text == "Ellipsis")
    return Argument::global("Ellipsis");
  if (text.starts_with("torch.")) {
    if (const auto type = parse_scalar_type(text))
      return *type;
    if (const auto layout = parse_layout(text))
      return *layout;
    if (const auto format = parse_memory_format(text))
      return *format;
  }

  const std::string_view digits = text.substr(text.starts_with('-'));
  if (is_digits(digits)) {
    if (digits[0] == '0' && text != "0")
      return std::nullopt;
    const auto number = to_number<std::int64_t>(text);
    return number ? Argument(*number) : Argument::verbatim(std::string(text));
  }
  if (const auto number = to_number<double>(text)) {
    if (Argument(*number).text() == text)
      return *number;
    if (is_digit(digits[0]) || digits[0] == '.')
      return Argument::verbatim(std::string(text));
  }
  if (auto number = parse_complex(text); number && number->text() == text)
    return number;
  return std::nullopt;
}

Argument literal_or_string(std::string_view text) {
  if (auto literal = parse_literal(text))
    return std::move(*literal);
  // Python's way to show what has no source: `<class 'int'>`.
  if (text.starts_with('<') && text.ends_with('>') && text.find(' ') != text.npos)
    return Argument::verbatim(std::string(text));
  return std::string(text);
}

/// The position of a last parameter that takes free text, whose commas and brackets mean nothing.
std::optional<std::size_t> message_position(std::string_view target) {
  if (target.ends_with("._assert") || target.ends_with("._assert_is_none") ||
      target.find("._assert_async") != target.npos || target.find("._assert_scalar") != target.npos)
    return 1;
  if (target.starts_with("torch.ops.aten._print") || target.ends_with("._log_api_usage_once"))
    return 0;
  return std::nullopt;
}

/// Undoes what splitting at commas did to an equation such as `i, j -> ij`.
void join_strings(Arguments& items) {
  Arguments joined;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (items[i].kind() != Kind::String) {
      joined.push_back(items[i]);
      continue;
    }
    std::string text(items[i].string());
    while (i + 1 < items.size() && items[i + 1].kind() == Kind::String)
      text.append(", ").append(items[++i].string());
    joined.emplace_back(std::move(text));
  }
  // A tuple of one ends in a comma, which is not part of the equation.
  if (joined.size() == 1 && items.size() > 1) {
    const std::string text(joined[0].string());
    if (!text.ends_with(','))
      return;
    joined[0] = text.substr(0, text.size() - 1);
  }
  items = std::move(joined);
}

/// A higher-order operator's `aten.mm.default` is an operator.
void find_operators(Arguments& items) {
  for (Argument& item : items)
    if (item.kind() == Kind::String && std::ranges::count(item.string(), '.') == 2 &&
        is_dotted_name(item.string()) && !item.string().starts_with("higher_order."))
      item = Argument::global(std::string(kOps).append(item.string()));
}

/// `device(type='cuda', index=0)`, if the record is that.
std::optional<Argument> as_device(const Argument& record) {
  const auto items = record.items();
  if (record.string() != "device" || items.empty())
    return std::nullopt;
  Argument device = Argument::device(std::string(items[0].string()) +
                                     (items.size() > 1 ? ":" + items[1].text() : ""));
  return device.text() == record.text() ? std::optional(device) : std::nullopt;
}

/// `complex(0.0, 1.0)`, if the record is that.
std::optional<Argument> as_complex(const Argument& record) {
  const auto items = record.items();
  if (record.string() != "complex" || items.size() != 2 || !record.keys().empty())
    return std::nullopt;
  const double *real = items[0].get_if<double>(), *imaginary = items[1].get_if<double>();
  return real && imaginary ? std::optional<Argument>(std::complex(*real, *imaginary))
                           : std::nullopt;
}

} // namespace

std::string excerpt(std::string_view text, std::string_view otherwise) {
  constexpr std::size_t kLength = 32;
  std::size_t size = std::min({text.size(), text.find('\n'), kLength});
  while (size > 0 && size < text.size() && !starts_character(text[size]))
    --size;
  if (size == 0)
    return std::string(otherwise);
  return string_repr(text.substr(0, size)) +
         (size < text.size() && text[size] != '\n' ? "..." : "");
}

void fail_at(std::string_view found, const std::string& expected) {
  throw SyntaxError{found.data(),
                    "expected " + expected + ", found " + excerpt(found, "the end of the line")};
}

class ArgumentReader::Nested {
public:
  explicit Nested(ArgumentReader& reader) : depth_(reader.depth_) {
    if (depth_ == Argument::kMaxDepth)
      throw SyntaxError{reader.rest_.data(),
                        "arguments may nest " + std::to_string(Argument::kMaxDepth) +
                            " deep, and no deeper",
                        true};
    ++depth_;
  }
  ~Nested() { --depth_; }

private:
  std::uint32_t& depth_;
};

void ArgumentReader::fail(const std::string& expected) const {
  throw SyntaxError{rest_.data(), "expected " + expected + ", found " + excerpt(rest_, "no more")};
}

void ArgumentReader::expect(char token) {
  if (!accept({&token, 1}))
    fail(std::string{'\'', token, '\''});
}

void ArgumentReader::expect_end() const {
  if (!rest_.empty())
    fail("no more");
}

// Without quotes

bool ArgumentReader::at_stop(Stop stop) const {
  return rest_.empty() || is_closing(rest_[0]) || rest_.starts_with(", ") ||
         (stop == Stop::FirstOfTuple && rest_.starts_with(",)")) ||
         (stop == Stop::Key && rest_.starts_with(": "));
}

void ArgumentReader::skip_bare(Stop stop) {
  for (std::size_t open = 0; open ? !rest_.empty() : !at_stop(stop); rest_.remove_prefix(1))
    open += is_opening(rest_[0]) - is_closing(rest_[0]);
}

Argument ArgumentReader::bare(Stop stop) {
  const char* start = rest_.data();
  if (accept("%")) {
    const std::string_view name(rest_.begin(), std::ranges::find_if_not(rest_, is_name_char));
    rest_.remove_prefix(name.size());
    if (name.empty() || !at_stop(stop))
      fail(name.empty() ? "a node's name" : "', ' or a closing bracket");
    return find_node_(name);
  }
  // What only starts like a container, as `(b h) n d` does, is a string.
  std::optional<Argument> container = bare_container();
  if (container && at_stop(stop))
    return std::move(*container);
  if (container && container->has_nodes())
    fail("', ' or a closing bracket");
  skip_bare(stop);
  return literal_or_string(since(start));
}

std::optional<Argument> ArgumentReader::bare_container() {
  if (rest_.starts_with("slice(") || rest_.starts_with("range("))
    return repr();
  if (rest_.empty() || !is_opening(rest_[0]))
    return std::nullopt;
  const Nested nested(*this);
  if (rest_[0] == '(') {
    auto items = bare_tuple();
    return items ? std::optional(Argument::tuple(std::move(*items))) : std::nullopt;
  }
  if (rest_[0] == '{') {
    auto entries = bare_dict();
    if (!entries)
      return std::nullopt;
    return Argument::dict(std::move(entries->keys), std::move(entries->items));
  }
  expect('[');
  Arguments items;
  if (!rest_.starts_with(']'))
    do
      items.push_back(bare(Stop::Item));
    while (accept(", "));
  expect(']');
  return Argument::list(std::move(items));
}

/// Nothing for one item with no comma.
std::optional<Arguments> ArgumentReader::bare_tuple() {
  expect('(');
  Arguments items;
  if (accept(")"))
    return items;
  items.push_back(bare(Stop::FirstOfTuple));
  if (accept(",)"))
    return items;
  while (accept(", "))
    items.push_back(bare(Stop::Item));
  if (items.size() == 1 && items[0].has_nodes())
    fail("','");
  expect(')');
  return items.size() == 1 ? std::nullopt : std::optional(std::move(items));
}

/// Nothing if it does not start with a key.
std::optional<ArgumentReader::Entries> ArgumentReader::bare_dict() {
  expect('{');
  Entries entries;
  if (accept("}"))
    return entries;
  // Text without a key goes on the string before it: `{message: one, two}`.
  std::string_view item_text;
  bool continued = false;
  const auto finish_item = [&] {
    if (std::exchange(continued, false) && !entries.items.empty())
      entries.items.back() = std::string(item_text);
  };
  bool keyless = false;
  do {
    const char* start = rest_.data();
    Argument key = bare(Stop::Key);
    const std::string_view key_text = since(start);
    if (key.has_nodes())
      throw SyntaxError{start, "expected a key, found a node"};
    if (!accept(": ")) {
      if (!entries.items.empty() && entries.items.back().kind() != Kind::String)
        fail("': '");
      keyless |= entries.items.empty();
      continued = true;
      item_text = keyless ? key_text : since(item_text.data());
      continue;
    }
    finish_item();
    start = rest_.data();
    entries.key_texts.push_back(key_text);
    entries.keys.push_back(std::move(key));
    entries.items.push_back(bare(Stop::Item));
    item_text = since(start);
  } while (accept(", "));
  finish_item();
  expect('}');
  return keyless ? std::nullopt : std::optional(std::move(entries));
}

Arguments ArgumentReader::args(std::string_view text, std::string_view target) {
  rest_ = text;
  if (const auto position = message_position(target); position && accept("(")) {
    Arguments items;
    if (*position == 1)
      items.push_back(bare(Stop::FirstOfTuple));
    const std::string_view ending = items.empty() ? ",)" : ")";
    if ((items.empty() || accept(", ")) && rest_.ends_with(ending) && !rest_.starts_with('%')) {
      items.emplace_back(std::string(rest_.substr(0, rest_.size() - ending.size())));
      return items;
    }
    rest_ = text;
  }
  std::optional<Arguments> items = bare_tuple();
  if (!items)
    throw SyntaxError{rest_.data() - 1, "expected ',', found ')'"};
  expect_end();
  const bool takes_two = target.starts_with("operator.") && target != "operator.setitem";
  if (target.find("einsum") != target.npos || (takes_two && items->size() > 2))
    join_strings(*items);
  if (target.starts_with(kHigherOrderOps))
    find_operators(*items);
  return std::move(*items);
}

Keywords ArgumentReader::kwargs(std::string_view text) {
  rest_ = text;
  std::optional<Entries> entries = bare_dict();
  if (!entries)
    throw SyntaxError{text.data() + 1, "expected a keyword and ': '"};
  expect_end();
  Keywords keywords;
  std::unordered_set<std::string_view> seen;
  for (std::size_t i = 0; i < entries->items.size(); ++i) {
    const std::string_view name = entries->key_texts[i];
    Argument& value = entries->items[i];
    if (!seen.insert(name).second)
      throw SyntaxError{name.data(), "the keyword " + excerpt(name, "''") + " is given twice"};
    if (name == "device" && value.kind() == Kind::String)
      value = Argument::device(std::string(value.string()));
    keywords.push_back({std::string(name), std::move(value)});
  }
  return keywords;
}

// As `repr` writes them

Argument ArgumentReader::repr() {
  if (rest_.starts_with('\'') || rest_.starts_with('"') || rest_.starts_with("b'"))
    return quoted();
  if (rest_.starts_with('<'))
    return opaque();
  if (rest_.starts_with('[') || rest_.starts_with('{'))
    return repr_container(rest_[0] == '[' ? ']' : '}');

  const bool bracket = rest_.starts_with('(');
  std::string_view word(rest_.begin(),
                        std::find_if_not(rest_.begin() + bracket, rest_.end(), [](char c) {
                          return is_name_char(c) || c == '.' || c == '-' || c == '+';
                        }));
  if (bracket) // Perhaps a complex number.
    word = rest_.substr(0, word.size() + 1);
  if (auto literal = parse_literal(word)) {
    rest_.remove_prefix(word.size());
    return std::move(*literal);
  }
  if (bracket)
    return repr_container(')');

  const bool plain = !word.empty() && std::ranges::all_of(word, is_name_char);
  if (!plain && !is_dotted_name(word))
    fail("a value");
  rest_.remove_prefix(word.size());
  if (rest_.starts_with('('))
    return repr_container(')', word);
  return plain ? Argument(find_node_(word)) : Argument::global(std::string(word));
}

Argument ArgumentReader::repr_container(char close, std::string_view type) {
  const Nested nested(*this);
  const char* start = rest_.data();
  rest_.remove_prefix(1);
  Arguments keys, items;
  bool comma = true;
  while (comma && !rest_.starts_with(close)) {
    const std::string_view word(rest_.begin(), std::ranges::find_if_not(rest_, is_word_char));
    if (close == '}') {
      if (keys.emplace_back(repr()).has_nodes())
        throw SyntaxError{word.data(), "expected a key, found a node"};
      expect(':');
      accept(" ");
    } else if (!type.empty() && is_identifier(word) && rest_.substr(word.size()).starts_with('=')) {
      keys.emplace_back(std::string(word));
      rest_.remove_prefix(word.size() + 1);
    } else if (!keys.empty()) {
      fail("a keyword");
    }
    items.push_back(repr());
    comma = accept(", ") || accept(",");
  }
  if (close == ')' && type.empty() && items.size() == 1 && !comma)
    fail("','");
  expect(close);

  if (close == '}')
    return Argument::dict(std::move(keys), std::move(items));
  if (type.empty())
    return close == ']' ? Argument::list(std::move(items)) : Argument::tuple(std::move(items));
  if (type == "slice") {
    if (items.size() != 3 || !keys.empty())
      throw SyntaxError{start, "expected a start, a stop and a step"};
    return Argument::slice(items[0], items[1], items[2]);
  }
  const Argument record = Argument::record(std::string(type), std::move(items), std::move(keys));
  return as_device(record).value_or(as_complex(record).value_or(record));
}

Argument ArgumentReader::quoted() {
  const char* start = rest_.data();
  accept("b");
  const char quote = rest_[0];
  const std::size_t length = quoted_length(rest_, "\n");
  std::string_view body = rest_.substr(1, length - 2);
  // A string that is left open is reported at the end of its line.
  rest_.remove_prefix(length ? length - 1 : std::min(rest_.find('\n'), rest_.size()));
  expect(quote);
  // Bytes and other escapes mean the same to Python as they stand. Its \xHH is not a byte.
  const Argument string(take_unescaped(body));
  const bool is_decoded = string.text() == since(start) && !contains(since(start), "\\x");
  return is_decoded ? string : Argument::verbatim(std::string(since(start)));
}

Argument ArgumentReader::opaque() {
  const char* start = rest_.data();
  std::size_t open = 0;
  do {
    if (rest_.empty())
      fail("'>'");
    open += (rest_[0] == '<') - (rest_[0] == '>');
    rest_.remove_prefix(1);
  } while (open);
  return Argument::verbatim(std::string(since(start)));
}

Argument ArgumentReader::take_repr(std::string_view& text) {
  rest_ = text;
  Argument value = repr();
  text = rest_;
  return value;
}

Argument ArgumentReader::result(std::string_view text) {
  rest_ = text;
  Argument value = repr();
  expect_end();
  // Alone, these two would print without quotes, as text that means something else.
  if (value.kind() == Kind::String)
    return Argument::verbatim(value.text());
  if (value.kind() == Kind::Device)
    return Argument::record("torch.device", {std::string(value.string())});
  return value;
}

Argument ArgumentReader::default_value(std::string_view text) {
  if (text.empty() || !is_opening(text.front()))
    return literal_or_string(text);
  // Defaults hold no nodes, so one such as `[CLS]` is a string.
  try {
    return ArgumentReader(
               [](std::string_view name) -> Node* { throw SyntaxError{name.data(), {}}; })
        .result(text);
  } catch (const SyntaxError& error) {
    if (error.past_limit)
      throw;
    return std::string(text);
  }
}

} // namespace guardjit::graph
// NOLINTEND(bugprone-suspicious-stringview-data-usage)
