guardjit_library(trace
  src/callable.cpp
  src/direct.cpp
  src/exception.cpp
  src/format.cpp
  src/function.cpp
  src/gradients.cpp
  src/interpreter.cpp
  src/journal.cpp
  src/messages.cpp
  src/model.cpp
  src/numbers.cpp
  src/plan.cpp
  src/recorder.cpp
  src/recorder_breaks.cpp
  src/recorder_calls.cpp
  src/regions.cpp
  src/step.cpp
  src/traced_graph.cpp
  src/tracer.cpp
  src/var.cpp
  src/var_storage.cpp)
target_link_libraries(guardjit_trace
  PUBLIC guardjit::graph guardjit::runtime
  PRIVATE fmt::fmt)
guardjit_batch(guardjit_trace)
