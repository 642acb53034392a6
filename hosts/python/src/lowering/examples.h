#pragma once

#include "frames/call_frame.h"

#include <guardjit/source.h>

#include <unordered_map>

namespace guardjit::python {

/// The several ways to take one Access, as Source::method().
enum class Method : std::uint16_t {
  Plain,
  Generic,      ///< Attr, past any `__getattribute__`
  InstanceDict, ///< Attr `__dict__`, past any descriptor
  TypeDict,     ///< Attr `__dict__` of a class: the dict itself, not a proxy
  TypeMro,      ///< Attr `__mro__`
  Dict,         ///< Item, past a dict subclass's overrides
  Stored,       ///< Item, past a list or tuple subclass's overrides
  Member,       ///< KeyAt, of a set
  Length,       ///< Apply `len` to a list. As a number, that runs no code.
  Fact,         ///< Attr, for a fact of an array. It is a word, and no object.
  FirstOfFramework,
};

/// Holds the values in the frame that was compiled, and the cheapest call that reached each. If a
/// later frame needs another call, the guard fails, and that frame's own entry picks the right one.
class Examples {
public:
  struct Example {
    Ref value;
    /// Null at a root.
    const ir::HostFunction* function = nullptr;
    /// The value is a fresh bound method, whose function kMethodFunction can reach instead.
    bool is_bound_method = false;
    /// Some step on the way from the root runs Python code.
    bool runs_code = false;
  };

  /// `names`: a tuple of the code object's variables, in order.
  Examples(PyObject* locals, PyObject* names);
  Examples(const Examples&) = delete;

  /// From now on, a step that would run code leads nowhere.
  void only_read() { only_reads_ = true; }

  static Source frame() { return Source::root(SourceKind::TempLocal, "L"); }
  /// Throws Error if the code object has no such variable.
  Source local(const std::string& name) const;
  /// Returns a root that is always `object`. If the name is taken, an apostrophe is added.
  Source bind(const std::string& name, PyObject* object);
  std::vector<std::pair<std::string, Ref>> bound() const;

  /// Throws Error if the source leads nowhere in this frame.
  const Example& operator[](const Source& source);
  PyObject* find(const Source& source);

  /// Empty for a bound root.
  std::optional<std::size_t> root_index(const Source& root) const;
  const Ref& names() const { return names_; }
  /// Returns the roots of this frame. A program that has outputs cannot run on them.
  Roots roots() const;

private:
  std::optional<Example> take_step(const Source& source, const Example* base, const Example* key);

  Ref names_;
  std::unordered_map<Source, std::size_t> indices_;
  std::unordered_map<Source, Ref> roots_;
  SourceValues<Example> values_;
  bool only_reads_ = false;
};

/// The object of which `source` is an attribute, if it is one.
Source owner_of(const Source& source);

/// The key of a step, or None.
PyObject* key_of(const Source& source);

} // namespace guardjit::python
