#include "layout.h"

#include "readers/framework.h"

namespace guardjit::python {

ir::Operand ArrayLayout::load_dimension(ir::Builder& out, ir::Operand words, ir::Operand rank,
                                        std::int64_t dimension) {
  using enum ir::Op;
  static constexpr ir::Aspect kTooFew{"has too few dimensions"};
  const std::int64_t from_edge = dimension < 0 ? ~dimension : dimension;
  out.require(out.emit(Lt, out.literal(from_edge), rank), &kTooFew);
  if (dimension < 0)
    words = out.emit(Advance, words, out.emit(Mul, rank, out.literal(sizeof(ir::Word))));
  return out.load(LoadI64, words, dimension * std::int64_t(sizeof(ir::Word)));
}

const ArrayLayout* layout_of(PyObject* object) {
  if (is_numpy_array(object))
    return &numpy_layout();
  if (const ArrayLayout* layout = framework->layout_of(object))
    return layout;
  return PyObject_CheckBuffer(object) ? &buffer_layout(object) : nullptr;
}

} // namespace guardjit::python
