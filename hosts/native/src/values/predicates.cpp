#include "value_access.h"

#include <guardjit/native/predicates.h>
#include <guardjit/result.h>

#include <fmt/format.h>

namespace guardjit::native {

TypeIs same_type(const Value& value) {
  if (value.kind() == Kind::Object)
    return {ValueAccess::class_of(value)};
  return {to_string(value.kind())};
}

IdIs same_object(const Value& value) {
  return {std::make_shared<detail::ValueIdentity>(value.id())};
}

TensorMatch same_tensor(const TensorView& view, std::initializer_list<std::size_t> dynamic) {
  TensorMatch match = {std::int32_t(view.dtype), view.device, view.flags};
  match.sizes.assign(view.sizes.begin(), view.sizes.begin() + view.rank);
  if (dynamic.size() == 0)
    match.strides.assign(view.strides.begin(), view.strides.begin() + view.rank);
  for (const std::size_t dim : dynamic) {
    if (dim >= view.rank)
      throw Error(fmt::format("expected a dimension below {}, found {}", view.rank, dim));
    match.sizes[dim].reset();
  }
  return match;
}

} // namespace guardjit::native
