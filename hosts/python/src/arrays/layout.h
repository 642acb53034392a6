#pragma once

#include "base/python.h"

#include <guardjit/ir/builder.h>

namespace guardjit::python {

/// What can be read of an array in place. Each is one word.
enum class Fact : std::uint8_t {
  Size,
  /// In the library's own unit: elements for a tensor, and otherwise bytes.
  Stride,
  Rank,
  /// Of the first element.
  Address,
  ItemSize,
  /// The layout chooses the words of these two. Equal words mean equal values.
  Dtype,
  Device,
  IsRowMajor,
  IsColumnMajor,
  IsWritable,
  IsAligned,
};

/// Knows how one kind of array lies in memory.
class ArrayLayout {
public:
  virtual ~ArrayLayout() = default;

  /// Whether read() gives this fact of this array.
  virtual bool knows(PyObject* array, Fact fact) const = 0;
  /// The class of `array` has been checked. A negative dimension counts from the end.
  virtual ir::Operand read(ir::Builder& out, ir::Operand array, Fact fact,
                           std::int64_t dimension) const = 0;
  /// How to show a dtype or a device.
  virtual const ir::Aspect* aspect(Fact fact) const = 0;

protected:
  /// Loads one of `rank` words, and exits if there is no such dimension.
  static ir::Operand load_dimension(ir::Builder& out, ir::Operand words, ir::Operand rank,
                                    std::int64_t dimension);
};

/// Null if nothing of the object can be read in place.
const ArrayLayout* layout_of(PyObject* object);

/// Whether its class is `numpy.ndarray` itself. NumPy need not be installed.
bool is_numpy_array(PyObject* object);
const ArrayLayout& numpy_layout();
/// For an object that has the buffer protocol.
const ArrayLayout& buffer_layout(PyObject* exporter);

} // namespace guardjit::python
