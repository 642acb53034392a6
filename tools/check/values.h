#pragma once

#include "lexer.h"

#include <guardjit/native/value.h>
#include <guardjit/predicate.h>

#include <map>

namespace guardjit::tools {

/// Parses sample values, and remembers the classes, values and storages that a file names.
class ValueParser {
public:
  explicit ValueParser(Lexer& in) : in_(in) {}

  /// After `class`: `Linear(weight, bias)`.
  void declare_class();
  /// After `let`: `a = [1, 2]`.
  native::Value declare_value();

  native::Value value();
  /// The name of a built-in type or of a class.
  Constant type();
  /// The name of a value that has an identity.
  const native::Value& named_object();
  /// Like a tensor, but `?` is a dynamic size or stride, and there is no storage.
  TensorMatch tensor_pattern();

private:
  struct Named {
    native::Value value;
    /// Counts toward the nesting of whatever holds the value.
    std::size_t depth;
  };

  std::string new_name(std::string_view what);
  native::Value dict();
  native::Value object(const std::shared_ptr<const native::Class>& type);
  native::Value weak();
  native::Value tensor();
  /// With `view`, a tensor: its storage and offset go there. Without, a pattern.
  TensorMatch tensor_fields(native::TensorView* view);
  TensorMatch::Dims dims(bool may_be_dynamic);
  const void* storage(const std::string& name);

  Lexer& in_;
  std::map<std::string, std::shared_ptr<const native::Class>, std::less<>> classes_;
  std::map<std::string, Named, std::less<>> values_;
  std::map<std::string, std::size_t> storages_;
  std::size_t deepest_ = 0;
  std::size_t slots_ = 0;
};

} // namespace guardjit::tools
