#include "framework.h"

namespace guardjit::python {

const Framework* framework = new Framework;

} // namespace guardjit::python
