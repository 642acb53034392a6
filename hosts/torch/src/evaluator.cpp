#include "evaluator.h"

namespace guardjit::python {

PyObject* evaluate(Watcher&, PyObject*, std::initializer_list<PyObject*>) { return kUnknown; }

} // namespace guardjit::python
