#include "items.h"

#include <fmt/format.h>

namespace guardjit::native {

Items Items::fixed(const Place& first, std::int64_t count) {
  Items items(first, first.out->literal(count));
  items.known_count_ = count;
  items.fixed_ = true;
  return items;
}

void Items::expect_count(std::int64_t count, const ir::Aspect& aspect) {
  if (!fixed_)
    first_.expect(count_, first_.out->constant(count), aspect);
  else if (count != known_count_)
    throw Error(fmt::format("{}: expected length {}, found an array of {}", first_.source.name(),
                            count, *known_count_));
  known_count_ = count;
}

void Items::take_length_hint() {
  if (const auto* hint = first_.hint<LengthIs>())
    expect_count(hint->length);
}

Place Items::item(const Source& source, const Place* key) const {
  ir::Builder& out = *first_.out;
  if (key) {
    const Operand index = key->layout->number(*key, NumberType::Int);
    const Operand negative = out.emit(Op::Lt, index, out.literal(0));
    const Operand from_end = out.emit(Op::Add, index, count_);
    return checked_item(out.emit(Op::Select, negative, from_end, index), source);
  }
  const auto* index = source.key().get_if<std::int64_t>();
  if (!index)
    throw Error(
        fmt::format("{}: expected an integer index, found {}", source.name(), source.key().text()));
  return item(*index, source);
}

Place Items::item(std::int64_t index, const Source& source) const {
  ir::Builder& out = *first_.out;
  if (known_count_ && *known_count_ > 0 && index >= -*known_count_ && index < *known_count_) {
    const auto position = std::uint64_t(index < 0 ? index + *known_count_ : index);
    return advance(out.constant(position * first_.layout->size()), source);
  }
  if (fixed_)
    throw Error(fmt::format("{}: expected an index into an array of {}, found {}", source.name(),
                            *known_count_, index));
  const Operand given = out.constant(index);
  return checked_item(index < 0 ? out.emit(Op::Add, given, count_) : given, source);
}

Place Items::checked_item(Operand index, const Source& source) const {
  ir::Builder& out = *first_.out;
  out.blame(source);
  out.require(out.emit(Op::Below, index, count_), &kNoItem);
  const Operand size = out.literal(std::int64_t(first_.layout->size()));
  return advance(out.emit(Op::Mul, index, size), source);
}

Place Items::advance(Operand bytes, const Source& source) const {
  Place item = first_.member(*first_.layout, 0, source);
  item.base = item.out->emit(Op::Advance, item.base, bytes);
  return item;
}

void Items::expect_equal(const Constant::List& values, Access access) {
  expect_count(std::ssize(values));
  // The offsets are the same in every check of this form, so they need no slots in the pool.
  const Layout& layout = *first_.layout;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto offset = std::int64_t(i * layout.size());
    layout.equals(first_.member(layout, offset, first_.source.step(access, i)), values[i]);
  }
}

} // namespace guardjit::native
