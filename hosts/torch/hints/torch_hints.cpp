#include "torch_hints.h"

#include <guardjit/detail/scan.h>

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
    after = trimmed(after);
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

/// A source with wildcards cannot be written in code.
std::string_view in_code(std::string_view source) {
  return contains(source, "[*]") || contains(source, ".*") ? "each" : source;
}

std::string mark_dynamic(std::string_view source, const Difference& size) {
  return fmt::format("Mark this dimension dynamic before the first call: "
                     "torch._dynamo.mark_dynamic({}, {})",
                     in_code(source), *size.dimension);
}

std::string float_to_tensor(std::string_view source, const Difference& number) {
  if (contains(source, ".param_groups["))
    return fmt::format("Make this float a tensor: give the optimizer lr=torch.tensor({})",
                       number.expected);
  return fmt::format("Make this float a tensor: torch.tensor({})", in_code(source));
}

std::string int_per_instance(std::string_view, const Difference&) {
  return "This int differs per instance. Keep it in a tensor or, if it is an index or a "
         "condition, compile the module that holds the instances";
}

std::string new_function(std::string_view, const Difference&) {
  return "A new function object is passed on every call. Create it once and reuse it";
}

constexpr Hint kMarkDynamic{"mark_dynamic", mark_dynamic};
constexpr Hint kFloatToTensor{"float_to_tensor", float_to_tensor};
constexpr Hint kIntPerInstance{"int_per_instance", int_per_instance};
constexpr Hint kNewFunction{"new_function", new_function};

} // namespace

const Hint* torch_hint(const Difference& difference) {
  // A value on the stack at a graph break has no name to give advice about, and each call makes the
  // tensor of a NumPy array anew.
  if (contains(difference.source, "___stack") || contains(difference.source, "from_numpy("))
    return nullptr;
  if (difference.kind == Kind::Size && difference.dimension && !difference.is_exact_size &&
      can_be_dynamic(difference.expected) && can_be_dynamic(difference.actual) &&
      !is_module_state(difference.source))
    return &kMarkDynamic;
  if (difference.kind == Kind::Float && takes_tensor(difference))
    return &kFloatToTensor;
  if (difference.kind == Kind::Int && difference.is_other_instance)
    return &kIntPerInstance;
  return difference.kind == Kind::Function && difference.is_recreated ? &kNewFunction : nullptr;
}

} // namespace guardjit::report
