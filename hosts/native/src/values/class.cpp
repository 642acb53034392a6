#include <guardjit/native/var.h>
#include <guardjit/result.h>
#include <guardjit/trace/exception.h>

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

namespace guardjit::native {

std::shared_ptr<const Class> Class::make(std::string name, std::vector<std::string> attributes,
                                         Members members, const Bases& bases) {
  if (parse_kind(name))
    throw Error(fmt::format("expected a new name for a class, found the built-in type {}", name));
  std::unordered_set<std::string> seen;
  for (const std::string& attribute : attributes)
    if (!seen.insert(attribute).second)
      throw Error(fmt::format("expected each attribute once, found {} twice", attribute));
  Bases ancestors = linearize(name, bases);
  for (const auto& base : bases)
    for (const std::string& attribute : base->attributes_)
      if (seen.insert(attribute).second)
        attributes.push_back(attribute);
  for (auto& [key, member] : members)
    member = Var(member.constant());
  return std::shared_ptr<const Class>(
      new Class(std::move(name), std::move(attributes), std::move(members), std::move(ancestors)));
}

/// This is Python's C3 order: each class comes before its bases, and those keep their order.
Class::Bases Class::linearize(const std::string& name, const Bases& bases) {
  std::vector<Bases> lines;
  for (const auto& base : bases) {
    if (!base)
      throw Error(fmt::format("expected a class as a base of {}, found null", name));
    lines.push_back(base->ancestors_);
    lines.back().insert(lines.back().begin(), base);
  }
  lines.push_back(bases);

  const auto can_lead = [&](const Bases& line) {
    return std::ranges::none_of(lines, [&](const Bases& other) {
      return std::find(other.begin() + 1, other.end(), line.front()) != other.end();
    });
  };
  Bases order;
  while (std::erase(lines, Bases()), !lines.empty()) {
    const auto next = std::ranges::find_if(lines, can_lead);
    if (next == lines.end())
      throw Error(fmt::format("the bases of {} have no consistent order", name));
    order.push_back(next->front());
    for (Bases& line : lines)
      std::erase(line, order.back());
  }
  return order;
}

std::optional<std::size_t> Class::slot(std::string_view attribute) const noexcept {
  const auto found = std::ranges::find(attributes_, attribute);
  if (found == attributes_.end())
    return std::nullopt;
  return found - attributes_.begin();
}

Var Class::member(const std::string& name, const Class* after) const {
  for (std::size_t i = 0; i <= ancestors_.size(); ++i) {
    const Class& type = i == 0 ? *this : *ancestors_[i - 1];
    if (const auto found = type.members_.find(name); !after && found != type.members_.end())
      return found->second;
    if (&type == after)
      after = nullptr;
  }
  return Var::null();
}

bool Class::is_a(const Class& base) const {
  return this == &base ||
         std::ranges::any_of(ancestors_, [&](const auto& type) { return type.get() == &base; });
}

Var Class::find(Access access, const Constant& key) const {
  return access == Access::Attr ? member(*key.get_if<std::string>()) : Var::null();
}

Var Class::call(trace::Args arguments) const {
  Var object = trace::make(kValueModel, trace::Kind::Object, shared_from_this());
  if (!member("init").is_null())
    object.attr("init").invoke(arguments);
  else if (!arguments.empty())
    throw trace::Exception("TypeError", {name_ + " has no init, so it takes no arguments"});
  return object;
}

} // namespace guardjit::native
