#pragma once

#include "place.h"

namespace guardjit::native {

/// Items of one type that lie side by side: an array, a list, a dict's keys, a tensor's sizes.
class Items {
public:
  /// `first` carries the container's source. It is not safe to read, as there may be no items.
  Items(Place first, Operand count) : first_(std::move(first)), count_(count) {}
  /// Describes an array, whose type gives its count.
  static Items fixed(const Place& first, std::int64_t count);

  /// Exits unless there are this many. Indices within them then need no check of their own.
  void expect_count(std::int64_t count, const ir::Aspect& aspect = kLength);
  /// Calls expect_count() if another guard of the set checks the length anyway.
  void take_length_hint();

  /// The item that the last step of `source` names. Negative indices count from the end.
  Place item(const Source& source, const Place* key) const;
  /// Exits unless the items equal these. `access` is the step that names an item.
  void expect_equal(const Constant::List& values, Access access = Access::Item);

private:
  Place item(std::int64_t index, const Source& source) const;
  Place checked_item(Operand index, const Source& source) const;
  Place advance(Operand bytes, const Source& source) const;

  Place first_;
  Operand count_;
  std::optional<std::int64_t> known_count_;
  bool fixed_ = false;
};

} // namespace guardjit::native
