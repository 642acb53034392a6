#pragma once

#include <guardjit/dispatch/saving.h>

#include <map>

namespace guardjit::native {

class Class;

/// The names by which saved guards refer to classes, functions, identities and callbacks. An entry
/// whose guards hold an object with no name is not saved.
///
/// A class is saved with its attributes, members and bases, and does not load if those have
/// changed. For any other object, its name is a promise: what a later process gives that name is
/// the same thing, as far as the compiled code can tell.
class Names {
public:
  /// Takes a Class or another host object. Throws Error if the name or the object is there already.
  Names& add(const std::string& name, const Constant& object);
  /// Takes what same_object() gives.
  Names& add(const std::string& name, const IdIs& identity) { return add(name, identity.object); }
  /// Takes what callback() gives. Guards must use copies of this check, since each call of
  /// callback() makes another object.
  Names& add(const HostCheck& check) { return add(check.name, check.argument); }

  /// The result has a copy of the names.
  operator ObjectCoding() const;

private:
  const std::string* name_of(const Constant& object) const;
  Constant definition(const Class& type) const;
  std::string encode(const Constant& object) const;
  Constant decode(std::string_view bytes) const;

  std::map<std::string, Constant, std::less<>> objects_;
};

} // namespace guardjit::native
