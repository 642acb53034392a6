#pragma once

#include <guardjit/predicate.h>
#include <guardjit/trace/var.h>

namespace guardjit::trace {

/// A change to a list, a dict or an object.
enum class Edit : std::uint8_t { Set, Erase, Append };

/// How to read and write a host's values: eagerly, on the examples of a trace, and on a hit. The
/// host's guardjit::Host checks the same facts, with the address of each argument as its roots.
///
/// Callers check kinds first, and find() an item before they replace or erase it. What a host has
/// no values for, it need not override.
class Model {
public:
  virtual void copy(void* to, const void* from) const = 0;
  virtual void destroy(void* value) const noexcept = 0;
  /// Constructs the host's form of a constant. Its default value, if it has one, is none.
  virtual void construct(void* at, const Constant& constant) const = 0;
  /// None and numbers by value, and all else by Var::borrow.
  virtual Var borrow(const void* value) const = 0;

  virtual Kind kind(const Var& value) const = 0;
  /// What TypeIs takes. It must imply the kind, and is asked of none and numbers too.
  virtual Constant type(const Var& value) const = 0;
  /// Of Kind::Str and Kind::Static, as Equals takes it.
  virtual Constant constant(const Var& value) const;
  /// What DuplicateInputs and NoAliasing compare.
  virtual const void* identity(const Var& value) const;
  /// What IdIs takes. Only the functions of direct.h ask for it.
  virtual Constant id(const Var& value) const;
  /// Of a tensor, or by default of any value, for format().
  virtual std::string text(const Var& value) const;

  /// An object's own attribute, or an item. It may be borrowed, and is null if there is none.
  virtual Var find(const Var& owner, const Constant& key) const;
  virtual std::int64_t length(const Var& container) const;
  virtual Constant::List keys(const Var& dict) const;
  virtual void edit(const Var& owner, Edit edit, const Constant& key, const Var& value) const;
  /// An empty list, dict or object.
  virtual Var make(Kind kind, const Constant& type) const;

  /// Whether objects of this type can have this attribute of their own.
  virtual bool has_slot(const Constant&, const std::string&) const { return true; }
  /// A member of a type, or null. With `after`, one that the type inherits from past that base.
  /// Members are constants, and never change. Tensors need "clone" for format(), and "item" for
  /// their truth.
  virtual Var member(const Constant& type, const std::string& name, const Constant& after) const;

  virtual Var weak(const Var& referent) const;
  virtual Var referent(const Var& weak) const;

  /// With every size and stride.
  virtual TensorMatch tensor(const Var& tensor) const;
  virtual std::int64_t size(const Var& tensor, std::size_t dim) const;
  /// As PyTorch spells it, such as "float32", for the graph's metadata.
  virtual std::string dtype_name(std::int32_t dtype) const;

protected:
  /// A model outlives every value, so make it a constant that is never destroyed.
  ~Model() = default;
};

} // namespace guardjit::trace
