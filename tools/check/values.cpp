#include "values.h"

#include "constants.h"

#include <fmt/format.h>

#include <set>

namespace guardjit::tools {

using native::TensorView;
using native::Value;

namespace {

/// A class finds an attribute by searching.
constexpr std::size_t kMaxAttributes = 1024;
/// An object has room for every attribute of its class, set or not.
constexpr std::size_t kMaxSlots = 1 << 22;

} // namespace

std::string ValueParser::new_name(std::string_view what) {
  const Token& token = in_.peek();
  if (classes_.contains(token.text) || values_.contains(token.text) || token.text == "weak" ||
      native::parse_kind(token.text) || accept_scalar(in_))
    in_.fail(token, fmt::format("a new name for {}", what));
  return in_.name(fmt::format("a name for {}", what));
}

void ValueParser::declare_class() {
  const std::string name = new_name("a class");
  std::vector<std::string> attributes;
  if (in_.accept("("))
    in_.separated(")", [&] {
      if (attributes.size() == kMaxAttributes)
        in_.fail(fmt::format("at most {} attributes", kMaxAttributes));
      attributes.push_back(in_.name("an attribute's name"));
    });
  classes_[name] = native::Class::make(name, std::move(attributes));
}

Value ValueParser::declare_value() {
  const std::string name = new_name("a value");
  in_.expect("=");
  deepest_ = 0;
  Value named = value();
  values_.emplace(name, Named{named, deepest_});
  return named;
}

Value ValueParser::value() {
  const Lexer::Nested nested(in_);
  const auto named = values_.find(in_.peek().text);
  const std::size_t depth = in_.nesting() + (named == values_.end() ? 0 : named->second.depth - 1);
  in_.check_nesting(depth);
  deepest_ = std::max(deepest_, depth);
  if (named != values_.end()) {
    in_.next();
    return named->second.value;
  }
  if (const auto scalar = accept_scalar(in_))
    return Value::from_constant(*scalar);
  if (in_.accept("[")) {
    Value list = Value::list();
    in_.separated("]", [&] { list.append(value()); });
    return list;
  }
  if (in_.accept("{"))
    return dict();
  if (in_.accept("weak"))
    return weak();
  if (in_.peek().text == "tensor")
    return in_.located(in_.peek(), [&] { return tensor(); });
  const auto type = classes_.find(in_.peek().text);
  if (type == classes_.end())
    in_.fail("a value, or a name from 'let' or 'class'");
  in_.next();
  return object(type->second);
}

Value ValueParser::dict() {
  Value dict = Value::dict();
  in_.separated("}", [&] {
    const Token& token = in_.peek();
    const auto scalar = accept_scalar(in_);
    const Value key = scalar ? Value::from_constant(*scalar) : Value(in_.name("a key"));
    if (dict.find(key))
      in_.fail(token, "a new key");
    in_.expect(":");
    dict.set(key, value());
  });
  return dict;
}

Value ValueParser::object(const std::shared_ptr<const native::Class>& type) {
  slots_ += type->attributes().size();
  if (slots_ > kMaxSlots)
    in_.fail(in_.last(), fmt::format("objects with at most {} attributes in all", kMaxSlots));
  Value object = Value::object(type);
  in_.expect("(");
  in_.separated(")", [&] {
    const Token& name = in_.peek();
    if (!type->slot(name.text))
      in_.fail("an attribute of " + type->name());
    if (object.find_attr(name.text))
      in_.fail("each attribute once");
    in_.next();
    in_.expect(":");
    object.set_attr(name.text, value());
  });
  return object;
}

/// A referent that no `let` holds dies here.
Value ValueParser::weak() {
  in_.expect("(");
  const Token& token = in_.peek();
  const Value referent = value();
  if (!referent.has_identity())
    in_.fail(token, "a value with an identity");
  in_.expect(")");
  return Value::weak(referent);
}

Constant ValueParser::type() {
  if (native::parse_kind(in_.peek().text))
    return in_.next().text;
  const auto found = classes_.find(in_.peek().text);
  if (found == classes_.end())
    in_.fail("none, bool, int, float, str, list, dict, tensor, weakref or a name from 'class'");
  in_.next();
  return found->second;
}

const Value& ValueParser::named_object() {
  const auto found = values_.find(in_.peek().text);
  if (found == values_.end() || !found->second.value.has_identity())
    in_.fail("a name from 'let' for a value with an identity");
  in_.next();
  return found->second.value;
}

Value ValueParser::tensor() {
  // A number is no name, so this storage is the tensor's own.
  TensorView view = {.storage = storage(std::to_string(storages_.size()))};
  const TensorMatch fields = tensor_fields(&view);
  if (fields.strides.empty()) {
    std::vector<std::int64_t> sizes;
    for (const auto& size : fields.sizes)
      sizes.push_back(*size);
    view.strides = TensorView::contiguous(view.dtype, sizes).strides;
  }
  view.dtype = native::DType(fields.dtype);
  view.device = fields.device;
  view.flags = fields.flags;
  view.rank = std::uint32_t(fields.sizes.size());
  const auto known = [](const std::optional<std::int64_t>& dim) { return *dim; };
  std::ranges::transform(fields.sizes, view.sizes.begin(), known);
  std::ranges::transform(fields.strides, view.strides.begin(), known);
  return view;
}

TensorMatch ValueParser::tensor_pattern() { return tensor_fields(nullptr); }

TensorMatch ValueParser::tensor_fields(TensorView* view) {
  in_.expect("tensor");
  in_.expect("(");
  const auto dtype = native::parse_dtype(in_.peek().text);
  if (!dtype)
    in_.fail("a dtype such as float32");
  in_.next();
  in_.expect(",");
  const Token& sizes = in_.peek();
  TensorMatch fields = {.dtype = std::int32_t(*dtype), .sizes = dims(!view)};
  if (std::ranges::any_of(fields.sizes, [](const auto& size) { return size.value_or(0) < 0; }))
    throw SyntaxError(in_.location(sizes), "expected sizes of 0 or more, found a negative one");
  if (in_.peek().text != ")")
    in_.expect(",");

  std::set<std::string_view> seen;
  in_.separated(")", [&] {
    const Token& name = in_.next();
    const auto is = [&](std::string_view field) {
      return name.text == field && (in_.expect(":"), true);
    };
    if (!seen.insert(name.text).second) {
      in_.fail(name, "each field once");
    } else if (is("strides")) {
      fields.strides = dims(!view);
      if (fields.strides.size() != fields.sizes.size())
        throw SyntaxError(in_.location(name),
                          fmt::format("expected {} strides, found {}", fields.sizes.size(),
                                      fields.strides.size()));
    } else if (is("device")) {
      const std::int64_t device = parse_integer(in_);
      if (!std::in_range<std::int32_t>(device))
        in_.fail(in_.last(), "a device of 32 bits");
      fields.device = std::int32_t(device);
    } else if (is("flags")) {
      fields.flags = parse_integer(in_);
    } else if (view && is("offset")) {
      view->offset = parse_integer(in_);
    } else if (view && is("storage")) {
      view->storage = storage(in_.name("a name for the storage"));
    } else {
      in_.fail(name,
               view ? "strides, device, flags, offset or storage" : "strides, device or flags");
    }
  });
  return fields;
}

TensorMatch::Dims ValueParser::dims(bool may_be_dynamic) {
  TensorMatch::Dims dims;
  in_.expect("[");
  in_.separated("]", [&] {
    if (dims.size() == TensorView::kMaxRank)
      in_.fail(fmt::format("at most {} dimensions", TensorView::kMaxRank));
    dims.emplace_back();
    if (!may_be_dynamic || !in_.accept("?"))
      dims.back() = parse_integer(in_);
  });
  return dims;
}

/// Nothing reads a tensor's memory, so a storage is only a range of addresses.
const void* ValueParser::storage(const std::string& name) {
  constexpr int kStorageBits = 44;
  const std::size_t number = storages_.try_emplace(name, storages_.size() + 1).first->second;
  return reinterpret_cast<const void*>(number << kStorageBits);
}

} // namespace guardjit::tools
