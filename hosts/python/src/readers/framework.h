#pragma once

#include "reader.h"

namespace guardjit::python {

class ArrayLayout;

/// What a library such as PyTorch teaches the readers about its own objects. The base class knows
/// of none.
class Framework {
public:
  /// A class that is immutable, refers to nothing, and is compared by C code. May be null.
  const PyTypeObject* atom_type = nullptr;
  /// A subclass of tuple that compares as a tuple does. May be null.
  const PyTypeObject* tuple_type = nullptr;

  virtual ~Framework() = default;

  /// Whether each call is likely to bring another such object, so that watching it would not pay.
  virtual bool is_transient(PyObject*) const { return false; }
  /// How to read one of the library's arrays in place. Null for any other object.
  virtual const ArrayLayout* layout_of(PyObject*) const { return nullptr; }
  /// Reads an attribute that a C class defines. Returns kUnknown if its getter must run.
  virtual PyObject* read_getter(Watcher*, const PyGetSetDescrObject&, PyObject*) const {
    return kUnknown;
  }
  /// Whether a class's `__getattr__` is one of the library's, and is sure to raise AttributeError.
  virtual bool finds_nothing(PyObject* /*getattr*/, PyObject* /*object*/, Query*) const {
    return false;
  }
  /// The reader of a step whose Source::method() is Method::FirstOfFramework or later.
  virtual const ir::HostFunction* reader_for(std::uint16_t) const { return nullptr; }

  /// Turns off the hooks by which the program could see the code that a guard runs. Returns what
  /// unmute() needs to turn them on again.
  virtual int mute() const { return 0; }
  virtual void unmute(int) const {}
};

/// It may be replaced once. The guards that exist by then stay right, as it only adds to what the
/// readers know.
extern const Framework* framework;

} // namespace guardjit::python
