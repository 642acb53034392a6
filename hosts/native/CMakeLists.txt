guardjit_library(native
  src/class.cpp
  src/host.cpp
  src/items.cpp
  src/jit.cpp
  src/kernels.cpp
  src/model.cpp
  src/ops.cpp
  src/place.cpp
  src/pointer_layouts.cpp
  src/pool.cpp
  src/predicates.cpp
  src/random.cpp
  src/scalar_layouts.cpp
  src/struct_layouts.cpp
  src/tensor.cpp
  src/tensor_layout.cpp
  src/tensor_view.cpp
  src/value.cpp
  src/value_layout.cpp
  src/value_tracing.cpp
  src/watching.cpp)
target_link_libraries(guardjit_native PUBLIC guardjit::runtime guardjit::trace PRIVATE fmt::fmt)
guardjit_batch(guardjit_native)
# GCC vectorises few loops at -O2.
set_source_files_properties(src/kernels.cpp PROPERTIES COMPILE_OPTIONS "$<$<CONFIG:Release>:-O3>")
