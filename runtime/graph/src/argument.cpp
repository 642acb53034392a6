#include <guardjit/graph/argument.h>

#include <guardjit/predicate.h>
#include <guardjit/result.h>

#include <algorithm>

namespace guardjit::graph {

struct Container {
  Arguments items;
  Arguments keys = {};
  std::string type = {};

  bool operator==(const Container&) const = default;
};

struct Argument::Box {
  Kind kind;
  // The tensor is apart, to keep the other boxes small.
  std::variant<std::string, Container, std::complex<double>, Symbolic, Constant,
               std::unique_ptr<TensorMeta>>
      contents;
  std::uint32_t depth = 0;
  bool has_nodes = false;
};

Argument::Argument(Box box) {
  const auto measure = [&box](const Arguments& parts, bool may_have_nodes) {
    for (const Argument& part : parts) {
      if (part.has_nodes() && !may_have_nodes)
        throw Error("a node cannot be a key, a size or a stride");
      box.has_nodes |= part.has_nodes();
      const auto* inner = part.get_if<std::shared_ptr<const Box>>();
      box.depth = std::max(box.depth, 1 + (inner ? (*inner)->depth : 0));
    }
  };
  if (const auto* container = std::get_if<Container>(&box.contents)) {
    measure(container->items, true);
    measure(container->keys, false);
  } else if (const auto* tensor = std::get_if<std::unique_ptr<TensorMeta>>(&box.contents)) {
    measure((*tensor)->sizes, false);
    measure((*tensor)->strides, false);
  }
  if (box.depth > kMaxDepth)
    throw Error("an argument may nest " + std::to_string(kMaxDepth) + " deep, and no deeper");
  value_ = std::make_shared<const Box>(std::move(box));
}

Argument::Argument(std::complex<double> value) : Argument(Box{Kind::Complex, value}) {}
Argument::Argument(Symbolic value) : Argument(Box{Kind::Symbolic, std::move(value)}) {}
Argument::Argument(TensorMeta value)
    : Argument(Box{Kind::Tensor, std::make_unique<TensorMeta>(std::move(value))}) {}
Argument::Argument(std::string value) : Argument(Box{Kind::String, std::move(value)}) {}

Argument::Argument(const Constant& constant) {
  *this = std::visit(
      Overloaded{
          [](Constant::None) { return Argument(); },
          [](const Constant::List& items) { return list(Arguments(items.begin(), items.end())); },
          [&](const Constant::Object&) { return Argument(Box{Kind::Object, constant}); },
          [](const auto& value) { return Argument(value); },
      },
      constant.variant());
}

Argument Argument::device(std::string name) { return Argument(Box{Kind::Device, std::move(name)}); }
Argument Argument::global(std::string name) { return Argument(Box{Kind::Global, std::move(name)}); }
Argument Argument::verbatim(std::string source) {
  return Argument(Box{Kind::Verbatim, std::move(source)});
}
Argument Argument::tuple(Arguments items) {
  return Argument(Box{Kind::Tuple, Container{std::move(items)}});
}
Argument Argument::list(Arguments items) {
  return Argument(Box{Kind::List, Container{std::move(items)}});
}
Argument Argument::slice(Argument start, Argument stop, Argument step) {
  return Argument(
      Box{Kind::Slice, Container{{std::move(start), std::move(stop), std::move(step)}}});
}

Argument Argument::dict(Arguments keys, Arguments items) {
  if (keys.size() != items.size())
    throw Error("a dict needs one key for each item");
  return Argument(Box{Kind::Dict, Container{std::move(items), std::move(keys)}});
}

Argument Argument::record(std::string type, Arguments items, Arguments keys) {
  if (keys.size() > items.size())
    throw Error("a record has more keywords than items");
  return Argument(Box{Kind::Record, Container{std::move(items), std::move(keys), std::move(type)}});
}

template <class T>
const T* Argument::unbox() const {
  const auto* box = std::get_if<kBoxed>(&value_);
  return box && *box ? std::get_if<T>(&(*box)->contents) : nullptr;
}

Argument::Kind Argument::boxed_kind() const { return std::get<kBoxed>(value_)->kind; }
bool Argument::box_has_nodes() const { return std::get<kBoxed>(value_)->has_nodes; }

const std::complex<double>* Argument::complex() const { return unbox<std::complex<double>>(); }
const Symbolic* Argument::symbolic() const { return unbox<Symbolic>(); }

const TensorMeta* Argument::tensor() const {
  const auto* tensor = unbox<std::unique_ptr<TensorMeta>>();
  return tensor ? tensor->get() : nullptr;
}

Constant::Object Argument::object() const {
  const auto* constant = unbox<Constant>();
  return constant ? *constant->get_if<Constant::Object>() : nullptr;
}

std::string_view Argument::string() const {
  if (const auto* container = unbox<Container>())
    return container->type;
  const auto* string = unbox<std::string>();
  return string ? *string : std::string_view();
}

std::span<const Argument> Argument::items() const {
  const auto* container = unbox<Container>();
  return container ? container->items : std::span<const Argument>();
}

std::span<const Argument> Argument::keys() const {
  const auto* container = unbox<Container>();
  return container ? container->keys : std::span<const Argument>();
}

Argument Argument::map_nodes(const std::function<Argument(Node*)>& replace) const {
  if (Node* found = node())
    return replace(found);
  if (!has_nodes())
    return *this;
  Container copy = *unbox<Container>();
  for (Argument& item : copy.items)
    if (item.has_nodes())
      item = item.map_nodes(replace);
  return Argument(Box{kind(), std::move(copy)});
}

bool Argument::operator==(const Argument& other) const {
  const auto same_bits = [](double a, double b) { return Constant(a) == Constant(b); };
  if (kind() != other.kind())
    return false;
  if (const auto* number = get_if<double>())
    return same_bits(*number, *other.get_if<double>());
  if (const auto* number = complex())
    return same_bits(number->real(), other.complex()->real()) &&
           same_bits(number->imag(), other.complex()->imag());
  if (const TensorMeta* meta = tensor())
    return *meta == *other.tensor();
  return value_ == other.value_ ||
         (value_.index() == kBoxed &&
          std::get<kBoxed>(value_)->contents == std::get<kBoxed>(other.value_)->contents);
}

const Argument* find_keyword(std::span<const Keyword> keywords, std::string_view name) {
  const auto found = std::ranges::find(keywords, name, &Keyword::name);
  return found == keywords.end() ? nullptr : &found->value;
}

void set_keyword(Keywords& keywords, std::string_view name, Argument value) {
  const auto found = std::ranges::find(keywords, name, &Keyword::name);
  if (found == keywords.end())
    keywords.push_back({std::string(name), std::move(value)});
  else
    found->value = std::move(value);
}

} // namespace guardjit::graph
