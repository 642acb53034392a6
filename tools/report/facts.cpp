#include "facts.h"

#include "scan.h"

#include <fmt/format.h>

#include <algorithm>

namespace guardjit::tools {

using report::Kind;
using std::string;
using std::string_view;

namespace {

constexpr string_view kComment = "  # ";
/// As many as PyTorch's operators take.
constexpr std::size_t kMaxDimensions = 64;

/// Whether a shortened path is one of PyTorch's, which lose their first folder.
bool is_in_torch(string_view path) {
  constexpr string_view kFolders[] = {"nn/",  "optim/", "autograd/",   "distributed/", "_dynamo/",
                                      "amp/", "fx/",    "_functorch/", "utils/_"};
  return std::ranges::any_of(kFolders, [&](string_view each) { return path.starts_with(each); });
}

/// If `code` starts with a call of `function`, removes the call and returns its arguments.
std::optional<string_view> take_call(string_view& code, string_view function) {
  string_view rest = code;
  if (!eat(rest, function) || !eat(rest, "("))
    return {};
  code = rest;
  return take_operand(code, ")");
}

bool is_one_operand(string_view code) {
  take_operand(code, " ");
  return code.empty();
}

std::optional<Fact> parse_presence(string_view code) {
  const bool is_negated = eat(code, "not ") || eat_end(code, " == False");
  const string_view value = is_negated ? kAbsent : kPresent;
  for (const string_view function : {"hasattr", "set.__contains__"})
    if (auto arguments = take_call(code, function)) {
      const string_view subject = take_operand(*arguments, ", ");
      return Fact{Kind::Presence, subject, value, *arguments, function == "hasattr"};
    }
  if (auto arguments = take_call(code, "___dict_contains")) {
    const string_view key = take_operand(*arguments, ", ");
    return Fact{Kind::Presence, *arguments, value, key};
  }
  return {};
}

std::optional<Fact> parse_equality(string_view left, string_view right) {
  constexpr std::pair<string_view, Kind> kAspects[] = {
      {"len", Kind::Length},
      {"dict.__len__", Kind::Length},
      {"set.__len__", Kind::Length},
      {"frozenset.__len__", Kind::Length},
      {"___tuple_iterator_len", Kind::Length},
      {"___list_reverseiterator_len", Kind::Length},
      {"___dict_version", Kind::Other},
  };
  for (const auto& [function, kind] : kAspects)
    if (string_view rest = left; const auto subject = take_call(rest, function))
      return Fact{kind, *subject, right};
  if (string_view rest = left; auto keys = take_call(rest, "list"))
    if (rest.empty() &&
        (eat_end(*keys, ".keys()") || (eat(*keys, "dict.keys(") && eat_end(*keys, ")"))))
      return Fact{Kind::Keys, *keys, right};
  if (contains(left, ".size()") || contains(left, ".stride()") || left.starts_with('(') ||
      !(is_one_operand(left) || left.ends_with("_hooks ids")))
    return {};
  return Fact{Kind::Value, without_tensor(left), right};
}

/// A repr without the address in it, which says nothing to a reader.
string without_address(string_view repr) {
  const string head(take_until(repr, " at 0x"));
  return head + string(repr.substr(std::min(repr.find_first_of(",>"), repr.size())));
}

} // namespace

GuardText::GuardText(string_view text) {
  if (text.ends_with(')'))
    hint = take_after_last(text, " (HINT: ");
  // These end in a repr, which need not close its quotes and brackets.
  code = trimmed(text.starts_with("___check_") ? take_until(text, kComment)
                                               : take_operand(text, kComment));
  comment = text;
}

report::Line GuardText::line() const {
  string_view source = comment, where = take_after_last(source, kComment);
  if (where.empty())
    std::swap(source, where);
  string_view path = take_until(where, " in ");
  const auto number = to_number<std::uint32_t>(take_after_last(path, ":"));
  if (!number || path.starts_with("_dynamo/output_graph"))
    return {};
  return {(is_in_torch(path) ? "torch/" : "") + string(path), *number,
          string(take_until(where, " ")), string(source)};
}

bool GuardText::is_on_int_of_module() const { return contains(hint, "integer attributes"); }

std::optional<Fact> Fact::parse(string_view code) {
  for (const auto& [function, kind] :
       {std::pair("___check_type_id", Kind::Type), std::pair("___check_obj_id", Kind::Identity)})
    if (auto arguments = take_call(code, function)) {
      const string_view address = take_after_last(*arguments, ", ");
      eat(code, ", type=");
      return Fact{kind, *arguments, address, code};
    }
  if (const auto presence = parse_presence(code))
    return presence;
  if (code.starts_with("(type(") && contains(code, "_isnan("))
    return Fact{Kind::Value, between(code, "(type(", ") is "), "nan"};
  if (eat_end(code, " is None"))
    return Fact{Kind::Value, code, "None"};
  if (eat_end(code, " is not None"))
    return Fact{Kind::Value, code, kNotNone};
  if (string_view rest = code;
      eat(rest, "not ") && is_one_operand(rest) && !rest.starts_with("math."))
    return Fact{Kind::Length, rest, "0"};
  const string_view left = take_operand(code, " == ");
  return code.empty() ? std::nullopt : parse_equality(left, code);
}

report::Difference Fact::expectation(string_view source) const {
  if (kind == Kind::Presence) {
    string_view name = detail;
    const bool is_dotted = is_attribute && eat(name, "'") && eat_end(name, "'");
    return report::presence(is_dotted ? fmt::format("{}.{}", source, name)
                                      : fmt::format("{}[{}]", source, detail),
                            value == kPresent);
  }
  report::Difference difference = changed(source, kind, value);
  if (kind == Kind::Value) {
    difference.kind = kind_of_constant(value);
  } else if (kind == Kind::Type) {
    difference.expected = class_name(detail);
  } else if (kind == Kind::Other) {
    difference.property = "contents";
    difference.expected = "";
  } else if (kind == Kind::Identity) {
    // Later releases print the object's type, and earlier ones the object.
    difference.expected = detail.starts_with("<class ") ? "" : without_address(detail);
    if (source.ends_with(".__code__") || contains(detail, "function"))
      difference.kind = Kind::Function;
  }
  return difference;
}

Kind kind_of_constant(string_view text) {
  if (text == "True" || text == "False")
    return Kind::Bool;
  if (!text.empty() && is_quote(text[0]))
    return Kind::Str;
  if (!to_number<double>(text))
    return Kind::Value;
  return text.find_first_not_of("-0123456789") == text.npos ? Kind::Int : Kind::Float;
}

string_view without_tensor(string_view source) {
  string_view inner = source;
  return eat(inner, "___as_tensor(") && eat_end(inner, ").item()") ? inner : source;
}

string_view class_name(string_view type) {
  if (!eat(type, "<class '") || !eat_end(type, "'>"))
    return type;
  return type.substr(type.rfind('.') + 1);
}

std::optional<TensorFacts> TensorFacts::parse(string_view code) {
  if (!eat(code, "check_tensor("))
    return {};
  TensorFacts facts;
  take_operand(code, ", ");
  facts.type = take_until(code, ", DispatchKeySet(");
  facts.keys = take_until(code, "), ");
  eat(code, "torch.");
  facts.dtype = take_until(code, ", device=");
  const string_view index = take_until(code, ", requires_grad=");
  facts.requires_grad = take_until(code, ", size=[");
  facts.sizes = items(take_until(code, "], stride=["));
  if (facts.sizes.size() > kMaxDimensions || !eat_end(code, "])"))
    return {};
  facts.strides = items(code);

  constexpr std::pair<string_view, string_view> kDevices[] = {
      {"CPU,", "cpu"}, {"CUDA,", "cuda"}, {"XPU,", "xpu"}, {"MPS,", "mps"}, {"Meta,", "meta"}};
  for (const auto& [key, device] : kDevices)
    if (facts.keys.starts_with(key))
      facts.device = device;
  if (index != "None")
    (facts.device += ':') += index;
  return facts;
}

} // namespace guardjit::tools
