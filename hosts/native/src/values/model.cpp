#include "members.h"
#include "value_access.h"

#include <guardjit/native/predicates.h>
#include <guardjit/native/tensor.h>
#include <guardjit/trace/model.h>
#include <guardjit/trace/tracer.h>

namespace guardjit::native {
namespace {

/// Looks a string key up directly, where Value::find would first allocate a Value for it.
const Value* find_item(const Value& container, const Constant& key) {
  if (const auto* text = key.get_if<std::string>())
    return container.kind() == Kind::Dict ? ValueAccess::find_string(&container, text)
                                          : ValueAccess::find_attr(&container, text);
  const Value boxed = Value::from_constant(key);
  return ValueAccess::find(&container, &boxed);
}

const TensorView& view_in(const Var& tensor) {
  return ValueAccess::cell<detail::TensorCell>(tensor.as<Value>(), Kind::Tensor).view;
}

/// A trace guards what it reads through this model, so Value's own members must not report those
/// reads to it.
class ValueModel final : public trace::Model {
public:
  void copy(void* to, const void* from) const override {
    new (to) Value(*static_cast<const Value*>(from));
  }
  void destroy(void* value) const noexcept override { static_cast<Value*>(value)->~Value(); }
  void construct(void* at, const Constant& constant) const override {
    new (at) Value(Value::from_constant(constant));
  }

  Var borrow(const void* address) const override {
    const Value& value = *static_cast<const Value*>(address);
    switch (value.kind()) {
    case Kind::None:
      return {};
    case Kind::Bool:
      return value.as_bool();
    case Kind::Int:
      return value.as_int();
    case Kind::Float:
      return value.as_float();
    default:
      return Var::borrow(*this, address);
    }
  }

  trace::Kind kind(const Var& value) const override {
    using To = trace::Kind;
    constexpr To kKinds[] = {To::Null,   To::None,   To::Bool,  To::Int,    To::Float,
                             To::Str,    To::List,   To::Dict,  To::Tensor, To::Weak,
                             To::Static, To::Opaque, To::Object};
    static_assert(std::size(kKinds) == std::size_t(Kind::Object) + 1);
    return kKinds[std::size_t(value.as<Value>().kind())];
  }
  Constant type(const Var& value) const override { return same_type(value.to<Value>()).type; }
  Constant constant(const Var& value) const override { return value.as<Value>().to_constant(); }
  const void* identity(const Var& value) const override {
    return reinterpret_cast<const void*>(value.as<Value>().id());
  }
  Constant id(const Var& value) const override { return same_object(value.as<Value>()).object; }
  std::string text(const Var& tensor) const override {
    const trace::Tracer::Scope outside(nullptr);
    return tensor_text(tensor.as<Value>());
  }

  Var find(const Var& owner, const Constant& key) const override {
    const Value* found = find_item(owner.as<Value>(), key);
    return found ? borrow(found) : Var::null();
  }
  std::int64_t length(const Var& container) const override {
    const trace::Tracer::Scope outside(nullptr);
    return std::int64_t(container.as<Value>().size());
  }
  Constant::List keys(const Var& dict) const override {
    const trace::Tracer::Scope outside(nullptr);
    Constant::List keys;
    for (const Value& key : dict.as<Value>().keys())
      keys.push_back(key.to_constant());
    return keys;
  }

  void edit(const Var& var, trace::Edit edit, const Constant& key,
            const Var& value) const override {
    Value owner = var.as<Value>();
    if (edit == trace::Edit::Append)
      return owner.append(value.to<Value>());
    const bool erases = edit == trace::Edit::Erase;
    if (const Value* held = erases ? nullptr : find_item(owner, key))
      const_cast<Value&>(*held) = value.to<Value>();
    else if (owner.kind() == Kind::Object && erases)
      owner.erase_attr(*key.get_if<std::string>());
    else if (owner.kind() == Kind::Object)
      owner.set_attr(*key.get_if<std::string>(), value.to<Value>());
    else if (erases)
      owner.erase(Value::from_constant(key));
    else
      owner.set(Value::from_constant(key), value.to<Value>());
  }

  Var make(trace::Kind kind, const Constant& type) const override {
    if (kind != trace::Kind::Object)
      return kind == trace::Kind::List ? Value::list() : Value::dict();
    if (!type.get_if<Class>())
      throw Error("expected a Class, found " + type.text());
    return Value::object(type.get_if<Class>()->shared_from_this());
  }

  bool has_slot(const Constant& type, const std::string& name) const override {
    return type.get_if<Class>() && type.get_if<Class>()->slot(name);
  }
  Var member(const Constant& type, const std::string& name, const Constant& after) const override {
    if (!after.is_none() && !(type.get_if<Class>() && after.get_if<Class>()))
      return Var::null();
    if (const auto* known = type.get_if<Class>())
      return known->member(name, after.get_if<Class>());
    const auto kind = parse_kind(*type.get_if<std::string>());
    if (kind != Kind::Tensor && kind != Kind::Random)
      return Var::null();
    const Class::Members& members = kind == Kind::Tensor ? tensor_members() : random_members();
    const auto found = members.find(name);
    return found == members.end() ? Var::null() : found->second;
  }

  Var weak(const Var& referent) const override { return Value::weak(referent.as<Value>()); }
  Var referent(const Var& weak) const override {
    const trace::Tracer::Scope outside(nullptr);
    return weak.as<Value>().referent();
  }

  TensorMatch tensor(const Var& tensor) const override { return same_tensor(view_in(tensor)); }
  std::int64_t size(const Var& tensor, std::size_t dim) const override {
    return view_in(tensor).sizes.at(dim);
  }
  std::string dtype_name(std::int32_t dtype) const override { return to_string(DType(dtype)); }
};

constinit const ValueModel kModel;

} // namespace

constinit const trace::Model& kValueModel = kModel;

Var make_list(const std::vector<Var>& items, Where where) {
  const trace::Site site(where);
  Var list = trace::make(kModel, trace::Kind::List);
  for (const Var& item : items)
    list.append(item);
  return list;
}

Var make_dict(const std::vector<std::pair<Var, Var>>& entries, Where where) {
  const trace::Site site(where);
  Var dict = trace::make(kModel, trace::Kind::Dict);
  for (const auto& [key, value] : entries)
    dict.set(key, value);
  return dict;
}

Var make_cell(const Var& contents, Where where) {
  static const Var type = [] {
    const trace::Tracer::Scope outside(nullptr);
    return Var(Class::make("cell", {"contents"}));
  }();
  const trace::Site site(where);
  Var cell = type();
  if (!contents.is_null())
    cell.set_attr("contents", contents);
  return cell;
}

bool is_instance(const Located& value, const Class& type) {
  const Constant found = value.var.type(value.where).constant(value.where);
  return found.get_if<Class>() && found.get_if<Class>()->is_a(type);
}

} // namespace guardjit::native
