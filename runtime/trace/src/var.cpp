// What Vars mean. Each member is written once, on questions that either the host's model answers
// at once or the trace answers with a guard.

#include "numbers.h"
#include "recorder.h"

#include <guardjit/trace/format.h>

#include <fmt/format.h>

namespace guardjit::trace {
namespace {

[[noreturn]] void wrong_kind(std::string_view expected, Kind found) {
  raise("TypeError", fmt::format("expected {}, found {}", expected, to_string(found)));
}

Kind expect(const Var& value, Kind first, Kind last, std::string_view expected) {
  const Kind kind = value.kind();
  if (kind < first || kind > last)
    wrong_kind(expected, kind);
  return kind;
}

Kind expect(const Var& value, Kind kind) { return expect(value, kind, kind, to_string(kind)); }

/// Of a value with an identity.
Constant type_of(const Var& value) {
  Recorder* trace = recorder_for(value);
  return trace ? trace->type(trace->id(value)) : value.model()->type(value);
}

const Model& model_for(const Var& value) {
  Recorder* trace = recorder_for(value);
  if (!trace)
    return *value.model();
  const Model* own = (*trace)[trace->id(value)].value.model();
  return own ? *own : trace->model();
}

Var look_up(const Var& owner, const Constant& key) {
  Recorder* trace = recorder_for(owner);
  if (!trace)
    return VarAccess::take(owner.model()->find(owner, key));
  const auto found = trace->journal.find(trace->id(owner), key);
  return found ? trace->var(*found) : Var::null();
}

void change(const Var& owner, const Write& write, const Var& value = {}) {
  if (value.is_null())
    wrong_kind("a value", Kind::Null);
  const Var both[] = {owner.borrow(), value.borrow()};
  const Args operands(both, write.edit == Edit::Erase ? 1 : 2);
  if (Recorder* trace = recorder_for(owner))
    trace->journal.write(write, trace->ids(operands));
  else
    write(operands);
}

Var build(const Make& make, Args operands = {}) {
  Recorder* trace = Recorder::current();
  return trace ? trace->var(trace->make(make, trace->ids(operands))) : make(operands);
}

Constant key_for(const Var& container, const Var& key) {
  if (expect(container, Kind::List, Kind::Dict, "a list or a dict") == Kind::List)
    expect(key, Kind::Int);
  else
    expect(key, Kind::None, Kind::Str, "none, a number or a string as a key");
  return key.constant();
}

[[noreturn]] void missing_item(const Var& container, const Var& key) {
  throw Exception(container.kind() == Kind::List ? "IndexError" : "KeyError", {key});
}

[[noreturn]] void missing_attribute(const Var& owner, const std::string& name) {
  const Constant type = owner.type().constant();
  const auto* text = type.get_if<std::string>();
  raise("AttributeError", fmt::format("{} has no attribute {}", text ? *text : type.text(), name));
}

bool has_slot(const Var& owner, const std::string& name) {
  return owner.kind() == Kind::Object && model_for(owner).has_slot(type_of(owner), name);
}

Var member_of(const Var& owner, const std::string& name, const Constant& after = {}) {
  return has_identity(owner.kind()) ? model_for(owner).member(type_of(owner), name, after)
                                    : Var::null();
}

Static::Binding binding_of(const Var& member) {
  const Constant constant = member.kind() == Kind::Static ? member.constant() : Constant();
  const auto* known = constant.get_if<Static>();
  return known ? known->binding() : Static::Binding::Itself;
}

Var bind(const Var& owner, Var member) {
  switch (binding_of(member)) {
  case Static::Binding::Itself:
    break;
  case Static::Binding::Method:
    return build({Kind::Static}, std::array{owner, member});
  case Static::Binding::Getter:
    return member(owner);
  }
  return member;
}

Var find_in_static(const Var& owner, Access access, const Constant& key) {
  const Constant constant = owner.constant();
  const auto* known = constant.get_if<Static>();
  return known ? known->find(access, key) : Var::null();
}

Var on_numbers(ShapeOp op, Args x) {
  using enum ShapeOp;
  if ((op == Div || op == FloorDiv || op == Mod) && x[1] == 0)
    raise("ZeroDivisionError", "division by zero");
  if (op == Sqrt && x[0] < 0)
    raise("ValueError", "a negative number has no square root");
  Recorder* trace = recorder_for(VarAccess::is_plain(x.front()) ? x.back() : x.front());
  return trace ? trace->arithmetic(op, x) : Arithmetic{op}(x);
}

Var apply_to(ShapeOp op, Args x) {
  const std::string name(method_name(op));
  const bool is_unary = op <= ShapeOp::Sqrt;
  if (name.empty() || x.size() != (is_unary ? 1 : 2))
    throw Error(fmt::format("Vars have no such operation of {} operands", x.size()));
  const Kind first = x.front().kind(), last = x.back().kind();
  if (is_number(first) && is_number(last))
    return on_numbers(op, x);
  for (const Var& operand : x)
    if (const Var method = member_of(operand, name); !method.is_null())
      return method.invoke(x);
  if (op == ShapeOp::Eq || op == ShapeOp::Ne)
    return x[0].is(x[1]) == (op == ShapeOp::Eq);
  if (op == ShapeOp::Add && first == Kind::Str && last == Kind::Str)
    return format("{}{}", x[0], x[1]);
  raise("TypeError", is_unary
                         ? fmt::format("{} cannot take {}", spelling(name), with_article(first))
                         : fmt::format("{} cannot take {} and {}", spelling(name),
                                       with_article(first), with_article(last)));
}

bool truth_of_tensor(const Var& tensor) {
  std::optional<Patch<std::string>> branching;
  if (Recorder* trace = Recorder::current())
    branching.emplace(trace->outer_reason,
                      "the function branches on the data of " + trace->describe(trace->id(tensor)));
  return bool(tensor.call("item"));
}

} // namespace

void raise(std::string type, std::string message) {
  throw Exception(std::move(type), {std::move(message)});
}

Kind Var::find_kind(Where where) const {
  Recorder* trace = recorder_for(*this);
  if (!trace)
    return VarAccess::kind(*this);
  const Site site(where);
  return trace->kind(trace->id(*this));
}

Var Var::type(Where where) const {
  const Site site(where);
  const Kind found = kind();
  return Var(found == Kind::Object || found == Kind::Opaque ? type_of(*this) : to_string(found));
}

bool Var::is(const Located& other) const {
  const Site site(other.where);
  const Kind found = kind();
  if (found != other.var.kind() || found <= Kind::None)
    return found == other.var.kind();
  if (!has_identity(found))
    return constant() == other.var.constant();
  if (Recorder* trace = recorder_for(*this))
    return trace->same(trace->id(*this), trace->id(other.var));
  return model_ == other.var.model_ && model_->identity(*this) == model_->identity(other.var);
}

Constant Var::constant(Where where) const {
  const Site site(where);
  expect(*this, Kind::None, Kind::Static, "a constant");
  Recorder* trace = recorder_for(*this);
  return trace ? trace->constant(trace->id(*this)) : VarAccess::constant(*this);
}

std::int64_t Var::find_int(Where where) const {
  const Site site(where);
  expect(*this, Kind::Bool, Kind::Int, "int");
  return Var(constant()).as_int();
}

double Var::find_float(Where where) const {
  if (tag_ == Tag::Int || tag_ == Tag::Bool)
    return double(as_int());
  const Site site(where);
  expect(*this, Kind::Bool, Kind::Float, "a number");
  return Var(constant()).as_float();
}

std::string Var::as_string(Where where) const {
  const Site site(where);
  expect(*this, Kind::Str);
  return *constant().get_if<std::string>();
}

Var::operator bool() const {
  if (tag_ == Tag::Bool)
    return word(0) != 0;
  // A conversion has no parameter for its line, so that of the last operation has to do.
  const Site site({});
  switch (kind()) {
  case Kind::Null:
  case Kind::None:
    return false;
  case Kind::Bool:
    return as_int() != 0;
  case Kind::Int:
  case Kind::Float:
    return bool(*this != 0);
  case Kind::Str:
  case Kind::List:
  case Kind::Dict:
    return size() != 0;
  case Kind::Tensor:
    return truth_of_tensor(*this);
  default:
    return true;
  }
}

Var Var::find_attr(const std::string& name, Where where) const {
  const Site site(where);
  if (kind() == Kind::Static)
    return find_in_static(*this, Access::Attr, name);
  if (has_slot(*this, name))
    if (Var own = look_up(*this, name); !own.is_null())
      return own;
  return bind(*this, member_of(*this, name));
}

Var Var::attr(const std::string& name, Where where) const {
  const Site site(where);
  Var found = find_attr(name);
  if (found.is_null())
    missing_attribute(*this, name);
  return found;
}

Var Var::attr_after(const Located& type, const std::string& name) const {
  const Site site(type.where);
  Var member = member_of(*this, name, type.var.constant());
  if (member.is_null())
    missing_attribute(*this, name);
  return bind(*this, std::move(member));
}

void Var::set_attr(const std::string& name, const Located& value) const {
  const Site site(value.where);
  if (!has_slot(*this, name))
    missing_attribute(*this, name);
  change(*this, {Edit::Set, name}, value.var);
}

void Var::erase_attr(const std::string& name, Where where) const {
  const Site site(where);
  if (!has_slot(*this, name) || look_up(*this, name).is_null())
    missing_attribute(*this, name);
  change(*this, {Edit::Erase, name});
}

Var Var::find(const Located& key) const {
  const Site site(key.where);
  if (kind() == Kind::Static)
    return find_in_static(*this, Access::Item, key.var.constant());
  return look_up(*this, key_for(*this, key.var));
}

Var Var::operator[](const Located& key) const {
  const Site site(key.where);
  Var found = find(key);
  if (found.is_null())
    missing_item(*this, key.var);
  return found;
}

void Var::set(const Located& key, const Var& value) const {
  const Site site(key.where);
  const Constant at = key_for(*this, key.var);
  if (kind() == Kind::List && look_up(*this, at).is_null())
    missing_item(*this, key.var);
  change(*this, {Edit::Set, at}, value);
}

void Var::erase(const Located& key) const {
  const Site site(key.where);
  const Constant at = key_for(*this, key.var);
  if (look_up(*this, at).is_null())
    missing_item(*this, key.var);
  change(*this, {Edit::Erase, at});
}

void Var::append(const Located& item) const {
  const Site site(item.where);
  expect(*this, Kind::List);
  change(*this, {Edit::Append}, item.var);
}

std::int64_t Var::size(Where where) const {
  const Site site(where);
  if (kind() == Kind::Str)
    return std::ssize(as_string());
  expect(*this, Kind::List, Kind::Dict, "a list, a dict or a string");
  Recorder* trace = recorder_for(*this);
  return trace ? trace->journal.length(trace->id(*this)) : model_->length(*this);
}

std::vector<Var> Var::keys(Where where) const {
  const Site site(where);
  expect(*this, Kind::Dict);
  Recorder* trace = recorder_for(*this);
  const Constant::List keys = trace ? trace->journal.keys(trace->id(*this)) : model_->keys(*this);
  return std::vector<Var>(keys.begin(), keys.end());
}

std::vector<Var> Var::items(Where where) const {
  const Site site(where);
  const bool is_dict = expect(*this, Kind::List, Kind::Dict, "a list or a dict") == Kind::Dict;
  std::vector<Var> items = is_dict ? keys() : std::vector<Var>(size());
  for (std::size_t i = 0; i < items.size(); ++i)
    items[i] = look_up(*this, is_dict ? items[i].constant() : i);
  return items;
}

Var Var::referent(Where where) const {
  const Site site(where);
  expect(*this, Kind::Weak);
  Recorder* trace = recorder_for(*this);
  return trace ? trace->var(trace->journal.referent(trace->id(*this))) : model_->referent(*this);
}

TensorInfo info_of(const Located& tensor) {
  const Site site(tensor.where);
  expect(tensor.var, Kind::Tensor);
  Recorder* trace = recorder_for(tensor.var);
  if (!trace) {
    const TensorMatch match = tensor.var.model()->tensor(tensor.var);
    TensorInfo info = {match.dtype, match.device, {}, false};
    for (const auto& size : match.sizes)
      info.sizes.emplace_back(*size);
    return info;
  }
  const Shape& shape = trace->shape(trace->id(tensor.var));
  TensorInfo info = {shape.dtype, shape.device, {}, shape.contiguous};
  for (const StepId size : shape.sizes)
    info.sizes.push_back(trace->var(size));
  return info;
}

std::int64_t Var::rank(Where where) const { return std::ssize(info_of({*this, where}).sizes); }

Var Var::size(std::int64_t dim, Where where) const {
  const Site site(where);
  const std::vector<Var> sizes = info_of(*this).sizes;
  const std::size_t at = std::size_t(dim) + (dim < 0 ? sizes.size() : 0);
  if (at >= sizes.size())
    raise("IndexError", fmt::format("a tensor of rank {} has no dimension {}", sizes.size(), dim));
  return sizes[at];
}

Var Var::invoke(Args arguments, Where where) const {
  const Site site(where);
  expect(*this, Kind::Static, Kind::Static, "something to call");
  if (tag_ == Tag::Tracked)
    return Recorder::current()->invoke(Recorder::current()->id(*this), arguments);
  const Constant callee = VarAccess::constant(*this);
  if (!callee.get_if<Static>())
    raise("TypeError", callee.text() + " cannot be called");
  return callee.get_if<Static>()->call(arguments);
}

Var Var::call_method(const Located& located, Args arguments) const {
  const Site site(located.where);
  const std::string name = located.var.as_string();
  // The usual case makes no bound method.
  if (!has_slot(*this, name))
    if (const Var member = member_of(*this, name); binding_of(member) == Static::Binding::Method)
      return member.invoke(arguments);
  return attr(name).invoke(arguments.subspan(1));
}

Var apply(ShapeOp op, const Located& a) {
  const Site site(a.where);
  return apply_to(op, {&a.var, 1});
}

Var apply(ShapeOp op, const Located& a, const Located& b) {
  const Site site(a.where);
  return apply_to(op, std::array{a.var.borrow(), b.var.borrow()});
}

Var make(const Model& model, Kind kind, const Constant& type) {
  if (kind < Kind::List || kind > Kind::Object)
    wrong_kind("list, dict or object", kind);
  return build({kind, &model, type});
}

Var weak(const Located& referent) {
  const Site site(referent.where);
  expect(referent.var, Kind::List, Kind::Opaque, "a value with an identity");
  return build({Kind::Weak}, {&referent.var, 1});
}

} // namespace guardjit::trace
