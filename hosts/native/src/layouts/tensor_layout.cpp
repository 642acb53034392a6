#include "tensor_layout.h"

#include "items.h"

#include <fmt/format.h>

#include <cstddef>

namespace guardjit::native {
namespace {

std::string show_dtype(ir::Word word) { return to_string(DType(word)); }
std::string show_flags(ir::Word word) { return fmt::format("{:#x}", word); }

constexpr ir::Aspect kDType = ir::aspect_of(ir::Property::Dtype, show_dtype);
constexpr ir::Aspect kDevice = ir::aspect_of(ir::Property::Device);
constexpr ir::Aspect kFlags = ir::leaf("flags", show_flags);
constexpr ir::Aspect kRank = ir::aspect_of(ir::Property::Rank);
constexpr ir::Aspect kSize = ir::aspect_of(ir::Property::Size);
constexpr ir::Aspect kStride = ir::aspect_of(ir::Property::Stride);
constexpr ir::Aspect kOverlaps = ir::leaf("may overlap another tensor");
constexpr ir::Aspect kDisjoint = ir::leaf("overlaps no other tensor");

bool overlaps_another(const TensorView* const* views, std::size_t count, std::size_t index) {
  for (std::size_t other = 0; other < count; ++other)
    if (other != index && views[index]->may_overlap(*views[other]))
      return true;
  return false;
}
constexpr auto kOverlapsAnother =
    ir::host_function<overlaps_another>("overlaps_another", ir::Effect::Reads);

Operand load_rank(const Place& tensor) {
  return tensor.load(Op::LoadU32, offsetof(TensorView, rank));
}

Place dimension(const Place& tensor, std::int64_t offset, const Source& source) {
  Items dims(tensor.member(layout_of<std::int64_t>(), offset, tensor.source), load_rank(tensor));
  if (const auto* hint = tensor.hint<TensorMatch>())
    dims.expect_count(std::ssize(hint->sizes), kRank);
  return dims.item(source, nullptr);
}

void match_dims(const Place& tensor, std::int64_t offset, const TensorMatch::Dims& dims,
                const ir::Aspect& aspect) {
  for (int dim = 0; dim < std::ssize(dims); ++dim, offset += sizeof(std::int64_t))
    if (dims[dim])
      tensor.expect(tensor.load(Op::LoadI64, offset), tensor.out->constant(*dims[dim]), aspect,
                    dim);
}

class TensorLayout final : public Layout {
public:
  explicit TensorLayout(detail::TypeInfo type) : Layout(type, "tensor") {}

  Place tensor(const Place& place) const override { return place; }

  Place step(const Place& place, const Source& source, const Place* key) const override {
    switch (source.access()) {
    case Access::Size:
      return dimension(place, offsetof(TensorView, sizes), source);
    case Access::Stride:
      return dimension(place, offsetof(TensorView, strides), source);
    case Access::StorageOffset:
      return place.member(layout_of<std::int64_t>(), offsetof(TensorView, offset), source);
    default:
      return Layout::step(place, source, key);
    }
  }
};

} // namespace

const Layout& detail::tensor_layout(TypeInfo type) { return *new TensorLayout(type); }

void match_tensor(const Place& tensor, const TensorMatch& match) {
  if (match.sizes.size() > TensorView::kMaxRank)
    throw Error(fmt::format("{}: expected at most {} dimensions, found {}", tensor.source.name(),
                            TensorView::kMaxRank, match.sizes.size()));
  if (!match.extra.is_none())
    throw Error(fmt::format("{}: expected no extra to match on, found {}", tensor.source.name(),
                            match.extra.text()));
  ir::Builder& out = *tensor.out;
  const auto field = [&](Op load, std::int64_t offset, auto expected, const ir::Aspect& aspect) {
    tensor.expect(tensor.load(load, offset), out.constant(expected), aspect);
  };
  field(Op::LoadI32, offsetof(TensorView, dtype), match.dtype, kDType);
  field(Op::LoadI32, offsetof(TensorView, device), match.device, kDevice);
  field(Op::LoadI64, offsetof(TensorView, flags), match.flags, kFlags);
  tensor.expect(load_rank(tensor), out.constant(match.sizes.size()), kRank);
  match_dims(tensor, offsetof(TensorView, sizes), match.sizes, kSize);
  match_dims(tensor, offsetof(TensorView, strides), match.strides, kStride);
}

void check_overlap(std::span<const Place> tensors, std::size_t overlapping) {
  ir::Builder& out = *tensors.front().out;
  std::vector<Operand> addresses;
  for (const Place& tensor : tensors)
    addresses.push_back(tensor.address());
  const Operand views = out.list(addresses);
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    const Operand found =
        out.call(kOverlapsAnother, views, out.literal(std::ssize(tensors)), out.constant(i));
    tensors[i].expect(found, out.literal(i < overlapping), i < overlapping ? kDisjoint : kOverlaps);
  }
}

} // namespace guardjit::native
