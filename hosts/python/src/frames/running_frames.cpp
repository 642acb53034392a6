#include "running_frames.h"

#include <guardjit/ir/code.h>

#include <pthread.h>

#include <algorithm>

namespace guardjit::python {

void check_stack() {
  thread_local const auto [lowest, reserve] = [] {
    constexpr std::size_t kReserve = 128 << 10;
    pthread_attr_t attributes;
    void* start = nullptr;
    std::size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
      pthread_attr_getstack(&attributes, &start, &size);
      pthread_attr_destroy(&attributes);
    }
    return std::pair(ir::to_word(start), std::min(kReserve, size / 8));
  }();
  if (ir::to_word(__builtin_frame_address(0)) - lowest < reserve) {
    PyErr_SetString(PyExc_RecursionError, "maximum recursion depth exceeded in a compiled call");
    throw PythonError();
  }
}

} // namespace guardjit::python
