// A hint is given only on evidence that it will work. What no evidence can settle, such as the
// later uses of a value, the advice states as its condition.

#include "torch_hints.h"

#include "line_uses.h"

#include <guardjit/detail/scan.h>

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace guardjit::report {
namespace {

using std::string;
using std::string_view;

/// A source with wildcards or positions cannot be written in code.
bool is_pattern(string_view source) { return contains(source, "[*]") || contains(source, ".*"); }

string mark_dynamic(string_view source, const Difference& size) {
  return fmt::format("Unless compiled code makes it or needs its exact size, mark {} before the "
                     "first call: torch._dynamo.mark_dynamic({}, {})",
                     is_pattern(source) ? "each such tensor t" : "it",
                     is_pattern(source) ? "t" : source, *size.dimension);
}

string float_to_tensor(string_view source, const Difference&) {
  return fmt::format("If it only goes into arithmetic with tensors, make this float a tensor "
                     "outside compiled code{}",
                     is_pattern(source) ? "" : fmt::format(": torch.tensor({})", source));
}

string rate_to_tensor(string_view, const Difference&) {
  return "Make this float a tensor: give the optimizer lr=torch.tensor(lr) and leave foreach "
         "unset. PyTorch's schedulers keep it one; if you set it yourself, use fill_";
}

string scheduled_momentum(string_view source, const Difference&) {
  if (!contains(source, "['betas']"))
    return "OneCycleLR and CyclicLR change the momentum on every step. If you use one and do not "
           "need that, give it cycle_momentum=False";
  return "Before each step, set group['betas'] = tuple(map(torch.as_tensor, group['betas'])). Or, "
         "if OneCycleLR or CyclicLR changes them and need not, give it cycle_momentum=False";
}

string int_per_instance(string_view, const Difference&) {
  return "This int differs per instance. If one module holds the instances, compile that instead. "
         "If the int only goes into arithmetic with tensors, keeping it in a tensor works too";
}

string new_function(string_view, const Difference&) {
  return "Each call brings a new function object. If they all do the same, create one and reuse it";
}

string growing_list(string_view, const Difference&) {
  return "Each length of this list needs a trace. If the code only appends to it or combines its "
         "items, do that outside compiled code";
}

string tested_string(string_view, const Difference&) {
  return "If the code only tests this string, test it outside compiled code and use the result in "
         "its place. Values that take one branch then share a trace";
}

string one_factory(string_view source, const Difference& captured) {
  if (!contains(source, ".__closure__["))
    return "Functions from one factory share a recompile limit. If this is one, and each needs its "
           "own graph, compile each once with isolate_recompiles=True";
  if (captured.kind == Kind::Int || captured.kind == Kind::Float)
    return "A function from a factory captured this number. If it only goes into arithmetic with "
           "tensors, have the factory capture a tensor";
  return "A function from a factory captured this value. If it is new each time, call that "
         "function outside compiled code";
}

constexpr Hint kMarkDynamic{"mark_dynamic", mark_dynamic, true};
constexpr Hint kFloatToTensor{"float_to_tensor", float_to_tensor, true};
constexpr Hint kRateToTensor{"float_to_tensor", rate_to_tensor};
constexpr Hint kScheduledMomentum{"scheduled_momentum", scheduled_momentum};
constexpr Hint kIntPerInstance{"int_per_instance", int_per_instance};
constexpr Hint kNewFunction{"new_function", new_function};
constexpr Hint kGrowingList{"growing_list", growing_list};
constexpr Hint kTestedString{"tested_string", tested_string};
constexpr Hint kOneFactory{"one_factory", one_factory};

bool is_module_state(const Difference& difference) {
  return std::ranges::any_of(
      std::array{"._parameters[", "._buffers[", "['_parameters']", "['_buffers']"},
      [&](const char* step) { return contains(difference.source, step); });
}

/// Dynamo ignores a mark on a parameter, on a buffer and on whatever one of PyTorch's own layers
/// holds. A mark on a gradient is an error.
bool can_be_marked(const Difference& size) {
  const bool is_attribute = contains(user_spelling(size.source), ".");
  return can_be_dynamic(size) && size.type != "Parameter" && !is_module_state(size) &&
         !size.source.ends_with(".grad") && !size.owner_type.starts_with("torch.nn.") &&
         !size.owner_type.starts_with("torch.ao.") && !(is_attribute && size.owner_type.empty());
}

const Hint* optimizer_hint(const Difference& option) {
  const string source = user_spelling(option.source);
  if (source.ends_with("['lr']"))
    return option.kind == Kind::Float ? &kRateToTensor : nullptr;
  const bool is_momentum = contains(source, "['betas']") || source.ends_with("['momentum']");
  return is_momentum && (option.kind == Kind::Float || option.kind == Kind::Value)
             ? &kScheduledMomentum
             : nullptr;
}

bool is_growing_list(const Difference& length) {
  const auto was = to_number<std::size_t>(length.expected),
             now = to_number<std::size_t>(length.actual);
  const bool is_list = length.type == "list" || length.type.ends_with("deque");
  return !is_in_library(length.line) && (LineUses(length).appends || (is_list && now > was));
}

bool takes_tensor(const Difference& number, const LineUses& uses) {
  return !number.is_exact_number && !is_in_library(number.line) && uses.computes &&
         !(uses.branches || uses.tests || uses.picks_item || uses.does_more);
}

/// A number that can be an input, and a key, stop recompiling by themselves.
bool is_compiled_in(const Difference& difference, const LineUses& uses) {
  if (difference.kind == Kind::Int || difference.kind == Kind::Float)
    return difference.is_exact_number && !uses.picks_item;
  return difference.kind >= Kind::Bool && difference.kind <= Kind::Identity && !uses.picks_item;
}

const Hint* value_hint(const Difference& difference) {
  const LineUses uses(difference);
  const string source = user_spelling(difference.source);
  if (difference.kind == Kind::Function && difference.is_recreated)
    return &kNewFunction;
  // The key of a dict cannot be replaced by anything else.
  if (source.starts_with("list(") && source.ends_with(']') && !contains(source, ".values())"))
    return nullptr;
  if (contains(source, ".__closure__[") &&
      (source.ends_with(".cell_contents") || source.ends_with(".cell_contents.__code__"))) {
    const bool is_number = difference.kind == Kind::Int || difference.kind == Kind::Float;
    const bool helps = is_number ? !difference.is_exact_number : is_compiled_in(difference, uses);
    return helps && !is_in_library(difference.line) ? &kOneFactory : nullptr;
  }
  if (difference.kind == Kind::Float && takes_tensor(difference, uses))
    return &kFloatToTensor;
  if (difference.is_captured && is_compiled_in(difference, uses))
    return &kOneFactory;
  if (difference.kind == Kind::Str && uses.tests && !uses.picks_item &&
      !is_in_library(difference.line))
    return &kTestedString;
  return difference.kind == Kind::Int && difference.is_other_instance ? &kIntPerInstance : nullptr;
}

} // namespace

bool can_be_dynamic(const Difference& size) {
  // Dynamo compiles sizes 0 and 1 apart, marked or not.
  const auto is_special = [](const string& value) { return value == "0" || value == "1"; };
  return size.dimension && !size.is_exact_size && !is_special(size.expected) &&
         !is_special(size.actual);
}

const Hint* torch_hint(const Difference& difference) {
  // A value on the stack at a graph break has no name to give advice about, and each call makes the
  // tensor of a NumPy array anew.
  if (contains(difference.source, "___stack") || contains(difference.source, "from_numpy("))
    return nullptr;
  if (contains(difference.source, ".param_groups"))
    return optimizer_hint(difference);
  if (difference.kind == Kind::Size)
    return can_be_marked(difference) ? &kMarkDynamic : nullptr;
  if (difference.kind == Kind::Length)
    return is_growing_list(difference) ? &kGrowingList : nullptr;
  const bool is_of_value = difference.kind >= Kind::Int && difference.kind <= Kind::Identity;
  return is_of_value ? value_hint(difference) : nullptr;
}

} // namespace guardjit::report
