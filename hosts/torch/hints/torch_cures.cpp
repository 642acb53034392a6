// Each sentence states what guardjit does and on which condition, so it is true of any log. It is
// shown only where the log gives reason to think that the condition holds.

#include "torch_hints.h"

#include "line_uses.h"

#include <guardjit/detail/scan.h>

namespace guardjit::report {
namespace {

using std::string_view;

constexpr string_view kKey =
    "guardjit.enable() takes at most two traces for all its values, if it only picks an item "
    "of a dict, list or ModuleDict, and the items are alike";
constexpr string_view kIntOfModule =
    "guardjit.enable() stops recompiling for this int once it has seen it change, if it only "
    "goes into arithmetic or picks one of several like items";
constexpr string_view kParameterSize =
    "guardjit.enable() makes this size dynamic once it has seen it change, unless the code "
    "needs it exactly";
constexpr string_view kDictLength =
    "guardjit.enable() does not recompile for a dict's length, if the code only writes to one "
    "of its keys";
constexpr string_view kRequiresGrad =
    "guardjit.enable() does not recompile for this if gradients are off, unless the code "
    "reads it";
constexpr string_view kGradMode =
    "guardjit.enable() does not recompile for this if no input needs a gradient, unless the "
    "code reads it";
constexpr string_view kStrideOfOne =
    "guardjit.enable() does not recompile for the stride of a dimension of size one, unless "
    "the code reads it";

string_view constant_cure(const Difference& difference) {
  const LineUses uses(difference);
  const bool is_tuple = difference.expected.starts_with('(');
  if (uses.tests || uses.branches || user_spelling(difference.source).starts_with("list(") ||
      (difference.kind == Kind::Value && !is_tuple))
    return "";
  if (uses.picks_item && !uses.does_more && !uses.computes)
    return kKey;
  const bool is_count = contains(difference.line.code, "range(");
  return difference.kind == Kind::Int && difference.is_of_module && !is_count ? kIntOfModule : "";
}

bool is_written_dict(const Difference& length) {
  const LineUses uses(length);
  return length.type != "list" && uses.sets_item && !uses.does_more && !uses.picks_item;
}

} // namespace

string_view torch_cure(const Difference& difference) {
  const auto only_if = [](bool holds, string_view cure) { return holds ? cure : ""; };
  switch (difference.kind) {
  case Kind::Int:
  case Kind::Str:
  case Kind::Value:
    return constant_cure(difference);
  case Kind::Size:
    return only_if(difference.type == "Parameter" && can_be_dynamic(difference) &&
                       !contains(user_spelling(difference.source), "."),
                   kParameterSize);
  case Kind::Length:
    return only_if(is_written_dict(difference), kDictLength);
  case Kind::RequiresGrad:
    return only_if(difference.could_matter != true, kRequiresGrad);
  case Kind::Setting:
    return only_if(difference.source == "grad_mode" && difference.could_matter != true, kGradMode);
  case Kind::Stride:
    return only_if(difference.could_matter == false, kStrideOfOne);
  default:
    return "";
  }
}

} // namespace guardjit::report
