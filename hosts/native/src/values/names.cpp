// An object is written as its name, its C++ class, and all that can be told of its contents. To
// read it, we write the object that has the name now, and compare the two.

#include <guardjit/native/names.h>

#include <guardjit/detail/bytes.h>
#include <guardjit/native/class.h>
#include <guardjit/native/predicates.h>

namespace guardjit::native {
namespace {

using guardjit::detail::put_text;

/// Each call of same_object() on a shared_ptr gives another constant, so we look inside those.
bool stand_for_one_object(const Constant& a, const Constant& b) {
  const auto* first = a.get_if<detail::SharedIdentity>();
  const auto* second = b.get_if<detail::SharedIdentity>();
  if (!first || !second)
    return a == b;
  // A later object may lie at the address of a dead one, but it has another owner.
  return first->object == second->object && *first->type == *second->type &&
         !first->life.owner_before(second->life) && !second->life.owner_before(first->life);
}

Constant own_definition(const Class& type) {
  Constant::List members;
  for (const auto& [name, member] : type.own_members())
    members.emplace_back(Constant::List{name, member.constant()});
  return Constant::List{type.name(),
                        Constant::List(type.attributes().begin(), type.attributes().end()),
                        std::move(members)};
}

} // namespace

Names& Names::add(const std::string& name, const Constant& object) {
  if (!object.get_if<Constant::Object>())
    throw Error("expected an object to name " + name + ", found " + object.text());
  // Code that was compiled for two objects may rely on their being different.
  if (const std::string* other = name_of(object))
    throw Error(name + " and " + *other + " are names of one object");
  if (!objects_.emplace(name, object).second)
    throw Error(name + " is the name of two objects");
  return *this;
}

Names::operator ObjectCoding() const {
  const auto names = std::make_shared<const Names>(*this);
  return {[names](const Constant& object) { return names->encode(object); },
          [names](std::string_view bytes) { return names->decode(bytes); }};
}

const std::string* Names::name_of(const Constant& object) const {
  for (const auto& [name, each] : objects_)
    if (stand_for_one_object(each, object))
      return &name;
  return nullptr;
}

/// All that a guard on the class lets a compiler rely on, such as which named classes are its
/// bases.
Constant Names::definition(const Class& type) const {
  Constant::List parts = {own_definition(type)};
  for (const auto& ancestor : type.ancestors()) {
    const std::string* name = name_of(ancestor);
    parts.push_back(name ? Constant(*name) : Constant());
    parts.push_back(own_definition(*ancestor));
  }
  return parts;
}

std::string Names::encode(const Constant& object) const {
  const std::string* name = name_of(object);
  if (!name)
    throw Error(object.text() + " is not among the cache's Names");
  const HostObject& held = **object.get_if<Constant::Object>();
  std::string bytes;
  put_text(bytes, *name);
  put_text(bytes, typeid(held).name());
  if (const auto* type = object.get_if<Class>()) {
    const Guard defined(Source::global(*name), Equals{definition(*type)});
    bytes += guardjit::encode({&defined, 1}, [this](const Constant& member) {
               return encode(member);
             }).value();
  }
  return bytes;
}

Constant Names::decode(std::string_view bytes) const {
  const std::string name(guardjit::detail::ByteReader(bytes).text());
  const auto found = objects_.find(name);
  if (found == objects_.end())
    throw Error(name + " is not among the cache's Names");
  if (encode(found->second) != bytes)
    throw Error(name + " has changed since the entry was saved");
  return found->second;
}

} // namespace guardjit::native
