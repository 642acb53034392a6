#pragma once

#include <guardjit/constant.h>

#include <optional>

namespace guardjit::native {

/// The type of an object. It gives each attribute a slot, which an object may leave unset.
class Class final : public HostObject {
public:
  /// Throws Error for the name of a built-in type, or an attribute named twice.
  static std::shared_ptr<const Class> make(std::string name, std::vector<std::string> attributes);

  const std::string& name() const { return name_; }
  const std::vector<std::string>& attributes() const { return attributes_; }
  std::optional<std::size_t> slot(std::string_view attribute) const noexcept;
  std::string text() const override { return name_; }

private:
  Class(std::string name, std::vector<std::string> attributes)
      : name_(std::move(name)), attributes_(std::move(attributes)) {}

  std::string name_;
  std::vector<std::string> attributes_;
};

} // namespace guardjit::native
