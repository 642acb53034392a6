#include <guardjit/native/value.h>
#include <guardjit/result.h>

#include <fmt/format.h>

#include <unordered_set>

namespace guardjit::native {

std::shared_ptr<const Class> Class::make(std::string name, std::vector<std::string> attributes) {
  if (parse_kind(name))
    throw Error(fmt::format("expected a new name for a class, found the built-in type {}", name));
  std::unordered_set<std::string_view> seen;
  for (const std::string& attribute : attributes)
    if (!seen.insert(attribute).second)
      throw Error(fmt::format("expected each attribute once, found {} twice", attribute));
  return std::shared_ptr<const Class>(new Class(std::move(name), std::move(attributes)));
}

std::optional<std::size_t> Class::slot(std::string_view attribute) const noexcept {
  const auto found = std::ranges::find(attributes_, attribute);
  if (found == attributes_.end())
    return std::nullopt;
  return found - attributes_.begin();
}

} // namespace guardjit::native
