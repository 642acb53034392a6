#include "hints.h"

#include "spelling.h"

#include <fmt/format.h>

namespace guardjit::report {
namespace {

/// Dynamo compiles sizes 0 and 1 apart, marked or not.
bool can_be_dynamic(const std::string& size) { return size != "0" && size != "1"; }

/// Dynamo ignores marks on these.
bool is_module_state(const std::string& source) {
  return contains(source, "._parameters[") || contains(source, "._buffers[");
}

/// Whether `code` does anything with `name` but pass it to a function, which may want a number.
bool computes_with(std::string_view code, std::string_view name) {
  for (std::size_t at = 0; (at = code.find(name, at)) != code.npos; at += name.size()) {
    std::string_view before = code.substr(0, at), after = code.substr(at + name.size());
    if ((!before.empty() && is_name_char(before.back())) ||
        (!after.empty() && is_name_char(after[0])))
      continue;
    while (!before.empty() &&
           (is_name_char(before.back()) || contains(" .", before.substr(before.size() - 1))))
      before.remove_suffix(1);
    after.remove_prefix(std::min(after.find_first_not_of(' '), after.size()));
    const bool is_keyword =
        before.ends_with('=') && before.size() > 1 && is_name_char(before.end()[-2]);
    const bool is_argument = (before.ends_with('(') || before.ends_with(',') || is_keyword) &&
                             (after.starts_with(')') || after.starts_with(','));
    if (!is_argument)
      return true;
  }
  return false;
}

/// PyTorch's layers, and its optimizers but for the learning rate, want Python floats.
bool takes_tensor(const Difference& difference) {
  if (contains(difference.source, ".param_groups["))
    return difference.source.ends_with("['lr']");
  const std::string& code = difference.line.code;
  // A branch on a tensor breaks the graph.
  if (contains(difference.line.file, "nn/modules/") || code.starts_with("if ") ||
      code.starts_with("elif ") || code.starts_with("while ") || contains(code, " if "))
    return false;
  const std::string source = user_spelling(difference.source);
  return code.empty() || source.ends_with(']') ||
         computes_with(code, source.substr(source.rfind('.') + 1));
}

} // namespace

Hint hint_for(const Difference& difference) {
  // What lies on the stack at a graph break has no name to give advice about, and an array's tensor
  // is made anew by each call.
  if (difference.is_pinned || contains(difference.source, "___stack") ||
      contains(difference.source, "from_numpy("))
    return Hint::None;
  if (difference.kind == Kind::Size && difference.dimension &&
      can_be_dynamic(difference.expected) && can_be_dynamic(difference.actual) &&
      !is_module_state(difference.source))
    return Hint::MarkDynamic;
  if (difference.kind == Kind::Float && takes_tensor(difference))
    return Hint::FloatToTensor;
  if (difference.kind == Kind::Int && difference.is_other_instance)
    return Hint::IntPerInstance;
  if (difference.kind == Kind::Function && difference.is_recreated)
    return Hint::NewFunction;
  return Hint::None;
}

std::string fix_text(Hint hint, const std::string& source, const Difference& difference) {
  const bool is_pattern = contains(source, "[*]") || contains(source, ".*");
  const std::string name = is_pattern ? "each" : source;
  switch (hint) {
  case Hint::MarkDynamic:
    return fmt::format("Mark this dimension dynamic before the first call: "
                       "torch._dynamo.mark_dynamic({}, {})",
                       name, *difference.dimension);
  case Hint::FloatToTensor:
    if (contains(source, ".param_groups["))
      return fmt::format("Make this float a tensor: give the optimizer lr=torch.tensor({})",
                         difference.expected);
    return fmt::format("Make this float a tensor: torch.tensor({})", name);
  case Hint::IntPerInstance:
    return "This int differs per instance. Keep it in a tensor or, if it is an index or a "
           "condition, compile the module that holds the instances";
  case Hint::NewFunction:
    return "A new function object is passed on every call. Create it once and reuse it";
  case Hint::None:
    break;
  }
  return "";
}

std::string_view to_string(Hint hint) {
  constexpr std::string_view kNames[] = {"none", "mark_dynamic", "float_to_tensor",
                                         "int_per_instance", "new_function"};
  static_assert(std::size(kNames) == std::size_t(Hint::NewFunction) + 1);
  return kNames[std::size_t(hint)];
}

} // namespace guardjit::report
