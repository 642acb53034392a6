#include "items.h"
#include "watching.h"

#include <fmt/format.h>

namespace guardjit::native {
namespace {

using detail::Field;
using detail::LazyLayout;
using detail::TypeInfo;

constexpr ir::Aspect kDerived = {"is of a derived class"};

/// "Box<a::Item>" for a::Box<a::Item>.
std::string unqualified_name(const std::type_info& type) {
  const std::string name = demangle(type);
  const std::size_t scope = name.rfind("::", name.find('<'));
  return scope == std::string::npos ? name : name.substr(scope + 2);
}

class StructLayout final : public Layout {
public:
  StructLayout(TypeInfo type, detail::Description description, const ir::HostFunction* is_exact)
      : Layout(type, unqualified_name(*type.id)), fields_(std::move(description.fields)),
        watchpoint_(description.watchpoint), is_exact_(is_exact) {
    for (const Field& field : fields_)
      if (find(field.name) != &field)
        throw Error(fmt::format("{} describes the field {} twice", name(), field.name));
  }

  Place step(const Place& place, const Source& source, const Place* key) const override {
    const auto* attribute = source.key().get_if<std::string>();
    const Field* field = source.access() == Access::Attr && attribute ? find(*attribute) : nullptr;
    if (!field)
      return Layout::step(place, source, key);
    const Place owner = field->is_unwatched ? unwatched(place) : inside(place);
    return owner.member(field->layout(), field->offset, source);
  }

  void type_is(const Place& place, const Constant& type) const override {
    Layout::type_is(place, type);
    if (is_exact_)
      place.require(place.out->call(*is_exact_, inside(place).address()), kDerived);
  }

  void has_attr(const Place& place, const HasAttr& attribute) const override {
    if (attribute.present != (find(attribute.name) != nullptr))
      place.refuse(fmt::format("a type {} the field {}", attribute.present ? "with" : "without",
                               attribute.name));
    place.out->always_true();
  }

private:
  Place inside(const Place& place) const {
    return watchpoint_ ? watched(place, *watchpoint_) : place;
  }

  const Field* find(std::string_view name) const {
    const auto found = std::ranges::find(fields_, name, &Field::name);
    return found == fields_.end() ? nullptr : &*found;
  }

  std::vector<Field> fields_;
  std::optional<std::int64_t> watchpoint_;
  /// This is set only for a polymorphic class, whose objects may be of a derived type.
  const ir::HostFunction* is_exact_;
};

class SequenceLayout : public Layout {
public:
  explicit SequenceLayout(TypeInfo type) : Layout(type, "list") {}

  Place step(const Place& place, const Source& source, const Place* key) const override {
    if (source.access() != Access::Item)
      return Layout::step(place, source, key);
    Items all = items(place);
    all.take_length_hint();
    return all.item(source, key);
  }

  void length_is(const Place& place, std::int64_t length) const override {
    items(place).expect_count(length);
  }

  void equals(const Place& place, const Constant& value) const override {
    const auto* list = value.get_if<Constant::List>();
    if (!list)
      return Layout::equals(place, value);
    items(place).expect_equal(*list);
  }

private:
  virtual Items items(const Place& place) const = 0;
};

class ArrayLayout final : public SequenceLayout {
public:
  ArrayLayout(TypeInfo type, LazyLayout item, std::int64_t count)
      : SequenceLayout(type), item_(item), count_(count) {}

  void length_is(const Place& place, std::int64_t length) const override {
    SequenceLayout::length_is(place, length);
    place.out->always_true();
  }

  void equals(const Place& place, const Constant& value) const override {
    SequenceLayout::equals(place, value);
    if (count_ == 0)
      place.out->always_true();
  }

private:
  Items items(const Place& place) const override {
    return Items::fixed(place.member(item_(), 0, place.source), count_);
  }

  LazyLayout item_;
  std::int64_t count_;
};

class VectorLayout final : public SequenceLayout {
public:
  VectorLayout(TypeInfo type, LazyLayout item, std::int64_t begin, std::int64_t end)
      : SequenceLayout(type), item_(item), begin_(begin), end_(end) {}

private:
  Items items(const Place& place) const override {
    ir::Builder& out = *place.out;
    const Operand begin = place.load(Op::LoadRef, begin_);
    const Operand bytes = out.emit(Op::Distance, begin, place.load(Op::LoadRef, end_));
    const Operand count = out.emit(Op::FloorDiv, bytes, out.literal(std::int64_t(item_().size())));
    return {place.at(item_(), begin, place.source), count};
  }

  LazyLayout item_;
  std::int64_t begin_;
  std::int64_t end_;
};

} // namespace

const Layout& detail::struct_layout(TypeInfo type, Description description,
                                    const ir::HostFunction* is_exact) {
  return *new StructLayout(type, std::move(description), is_exact);
}

const Layout& detail::array_layout(TypeInfo type, LazyLayout item, std::int64_t count) {
  return *new ArrayLayout(type, item, count);
}

const Layout& detail::vector_layout(TypeInfo type, LazyLayout item, std::int64_t begin,
                                    std::int64_t end) {
  return *new VectorLayout(type, item, begin, end);
}

} // namespace guardjit::native
