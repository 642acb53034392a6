#include "reasons.h"

#include "facts.h"
#include "scan.h"

#include <guardjit/context/compile_id.h>
#include <guardjit/report/settings.h>

namespace guardjit::tools {

using report::Difference;
using report::Kind;
using std::string;
using std::string_view;

namespace {

constexpr string_view kInvalidated = "Cache line invalidated because ";
/// PyTorch has about thirty.
constexpr std::size_t kMaxSettings = 256;

/// Python's name for one of ATen's.
string_view dtype_name(string_view name) {
  constexpr std::pair<string_view, string_view> kNames[] = {
      {"Float", "float32"}, {"Double", "float64"}, {"Half", "float16"}, {"BFloat16", "bfloat16"},
      {"Long", "int64"},    {"Int", "int32"},      {"Short", "int16"},  {"Char", "int8"},
      {"Byte", "uint8"},    {"Bool", "bool"}};
  for (const auto& [aten, python] : kNames)
    if (name == aten)
      return python;
  return name;
}

/// Some releases print it as a raw byte, and the oldest cut the message off at a zero byte.
string device_index(string_view text) {
  if (text.size() == 1 && !is_digit(text[0]))
    return text[0] == '\xff' ? "none" : std::to_string(static_cast<unsigned char>(text[0]));
  return is_digits(text) ? string(text) : "";
}

/// From what follows "tensor '": "x' size mismatch at index 0. expected 2, actual 3".
std::optional<Difference> tensor_mismatch(string_view text) {
  constexpr std::pair<string_view, Kind> kAspects[] = {
      {"' size mismatch", Kind::Size},   {"' stride mismatch", Kind::Stride},
      {"' rank mismatch", Kind::Rank},   {"' requires_grad mismatch", Kind::RequiresGrad},
      {"' dtype mismatch", Kind::Dtype}, {"' dispatch key set mismatch", Kind::DispatchKeys}};
  if (constexpr string_view kDevice = "' Tensor device index mismatch"; contains(text, kDevice)) {
    const string_view source = take_until(text, kDevice);
    Difference difference =
        changed(source, Kind::Device, device_index(between(text, " to be ", ", actual")),
                device_index(between(text, ", actual ", " ")));
    difference.property = "device index";
    return difference;
  }
  for (const auto& [words, kind] : kAspects) {
    if (!contains(text, words))
      continue;
    const string_view source = take_until(text, words);
    const auto dimension = to_number<int>(between(text, " at index ", "."));
    string_view expected = between(text, "expected ", ", actual ");
    string_view actual = between(text, ", actual ", ".");
    if (kind == Kind::RequiresGrad) {
      const bool required = expected.ends_with('1');
      return changed(source, kind, required ? "True" : "False", required ? "False" : "True");
    }
    Difference difference = changed(source, kind, dtype_name(expected), dtype_name(actual));
    difference.dimension = dimension;
    if (contains(text, "Guard failed on a parameter"))
      difference.type = "Parameter";
    return difference;
  }
  return {};
}

/// PyTorch gives either a message, or the code of the guard.
Difference parse(string_view text) {
  string_view rest = text;
  if (eat(rest, "tensor '"))
    if (const auto difference = tensor_mismatch(rest))
      return *difference;
  if (eat(rest, "expected type of '")) {
    const string_view source = take_until(rest, "' to be ");
    const string_view expected = take_until(rest, "but found ");
    return changed(source, Kind::Type, class_name(expected.substr(0, expected.rfind(','))),
                   class_name(rest));
  }
  if (eat(rest, "KeyError on ") || eat(rest, "IndexError on ") ||
      eat(rest, "getattr failed on source "))
    return report::presence(rest, true);
  if (eat(rest, "CodeGuardAccessor: Not a function on ") && eat_end(rest, ".__code__"))
    return changed(rest, Kind::Type, "function");
  if (eat(rest, kInvalidated) && eat_end(rest, " got deallocated"))
    return freed(rest, rest.ends_with(".__code__") ? Kind::Function : Kind::Identity);
  if (eat(rest, "Duplicate tensors found: "))
    return report::aliasing(rest, "another", false);
  if (text.starts_with("BACKEND_MATCH"))
    return report::backend_changed(between(text, "Cached backend: ", " (id="),
                                   between(text, "New backend: ", " (id="));
  constexpr std::pair<string_view, string_view> kSettings[] = {
      {"___check_torch_function_mode_stack", report::kTorchFunctionModes},
      {"___check_global_state", "global state"},
      {"___check_current_backend", "backend"},
      {"___skip_backend_check", "backend"},
      {"___is_grad_enabled", "grad_mode"},
      {"___are_deterministic_algorithms_enabled", "deterministic_algorithms"}};
  string_view call = text;
  eat(call, "(");
  eat(call, "not ");
  for (const auto& [function, setting] : kSettings)
    if (call.starts_with(function))
      return changed(setting, Kind::Setting);
  if (eat(rest, "len(") && contains(rest, ") != ")) {
    const string_view length = take_after_last(rest, ") != ");
    return changed(rest, Kind::Length, length);
  }
  // As guardjit words the guards that only it checks.
  if (const string_view source = take_operand(rest = text, ": expected ");
      contains(rest, ", found ")) {
    const string_view expected = take_until(rest, ", found ");
    return changed(source, Kind::Other, expected, rest);
  }
  if (const auto fact = Fact::parse(text))
    return fact->expectation(fact->subject);
  for (const string_view comparison : {" == ", " != ", " < ", " <= ", " > ", " >= "})
    if (contains(text, comparison))
      return changed(text, Kind::Shape);
  rest = text;
  if (const string_view left = take_operand(rest, " is "); !rest.empty() && !contains(left, " "))
    return report::aliasing(left, rest, true);
  return changed("", Kind::Other, "", text);
}

} // namespace

bool Reason::is_invalidation() const { return text.starts_with(kInvalidated); }

std::vector<Difference> Reason::differences() const {
  const GuardText guard(text);
  std::vector<Difference> result;
  if (string_view names = guard.code; eat(names, "GLOBAL_STATE changed: ")) {
    while (!names.empty() && result.size() < kMaxSettings) {
      string name(take_until(names, " "));
      if (const std::size_t at = name.find(")_"); at != name.npos)
        name[at + 1] = '.';
      result.push_back(changed(name, Kind::Setting));
    }
    return result;
  }
  result.push_back(parse(guard.code));
  result[0].is_of_module = guard.is_on_int_of_module();
  // Only a guard on a symbol ends with a place in PyTorch, in parentheses.
  result[0].is_exact_number = (result[0].kind == Kind::Int || result[0].kind == Kind::Float) &&
                              guard.comment.ends_with(')');
  result[0].line = stack.empty() ? guard.line() : report::user_line(stack);
  return result;
}

void add_reason_line(std::vector<Reason>& reasons, string_view line) {
  constexpr std::size_t kMaxStackDepth = 1000;
  string_view rest = line;
  const string_view id = take_until(rest, ": ");
  if (id.size() < line.size() && CompileId::parse(id)) {
    reasons.push_back({string(id), string(rest)});
    return;
  }
  if (reasons.empty())
    return;
  std::vector<report::Line>& stack = reasons.back().stack;
  if (eat(line, "  File \"") && stack.size() < kMaxStackDepth) {
    const string_view file = take_until(line, "\", line ");
    const auto number = to_number<std::uint32_t>(take_until(line, ", in "));
    stack.push_back({string(file), number.value_or(0), string(line)});
  } else if (eat(line, "    ") && !stack.empty() && stack.back().code.empty()) {
    stack.back().code = line;
  }
}

bool is_cut_reason(string_view line) {
  if (contains(line, "  # ") || contains(line, "-   ") || contains(line, kRecompiling))
    return false;
  if (contains(line, " mismatch"))
    return !contains(line, ", actual ") && !contains(line, "requires_grad=");
  if (!contains(line, " =="))
    return false;
  const string_view value = trimmed(take_after_last(line, " =="));
  return value.empty() || (is_quote(value[0]) && quoted_length(value) == 0);
}

} // namespace guardjit::tools
