#pragma once

#include <guardjit/trace/static.h>
#include <guardjit/trace/var.h>

#include <map>
#include <optional>

namespace guardjit::native {

/// The type of an object. It gives each attribute a slot, which an object may leave unset.
///
/// As a trace::Var, its attributes are its members, and calling it makes an object and passes that
/// and the arguments to the member "init".
class Class final : public trace::Static, public std::enable_shared_from_this<Class> {
public:
  using Bases = std::vector<std::shared_ptr<const Class>>;
  /// Constants, among them trace::function() and trace::getter().
  using Members = std::map<std::string, trace::Var>;

  /// It inherits the attributes and members of its bases, which are searched in Python's order.
  /// Throws Error for the name of a built-in type, an attribute named twice, or bases that have no
  /// such order.
  static std::shared_ptr<const Class> make(std::string name, std::vector<std::string> attributes,
                                           Members members = {}, const Bases& bases = {});

  const std::string& name() const { return name_; }
  const std::vector<std::string>& attributes() const { return attributes_; }
  /// Without those that it inherits.
  const Members& own_members() const { return members_; }
  /// In the order of search.
  const Bases& ancestors() const { return ancestors_; }
  std::optional<std::size_t> slot(std::string_view attribute) const noexcept;
  /// Null if there is none. With `after`, only the classes past that one are searched.
  trace::Var member(const std::string& name, const Class* after = nullptr) const;
  /// Whether `base` is this class or one that it inherits from.
  bool is_a(const Class& base) const;

  trace::Var find(Access access, const Constant& key) const override;
  trace::Var call(trace::Args arguments) const override;
  std::string text() const override { return name_; }

private:
  Class(std::string name, std::vector<std::string> attributes, Members members, Bases ancestors)
      : name_(std::move(name)), attributes_(std::move(attributes)), members_(std::move(members)),
        ancestors_(std::move(ancestors)) {}

  static Bases linearize(const std::string& name, const Bases& bases);

  std::string name_;
  std::vector<std::string> attributes_;
  Members members_;
  Bases ancestors_;
};

} // namespace guardjit::native
