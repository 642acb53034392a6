guardjit_library(native
  src/layouts/host.cpp
  src/layouts/items.cpp
  src/layouts/place.cpp
  src/layouts/pointer_layouts.cpp
  src/layouts/scalar_layouts.cpp
  src/layouts/struct_layouts.cpp
  src/layouts/tensor_layout.cpp
  src/layouts/value_layout.cpp
  src/layouts/watching.cpp
  src/tensor/kernels.cpp
  src/tensor/ops.cpp
  src/tensor/tensor.cpp
  src/tensor/tensor_view.cpp
  src/values/class.cpp
  src/values/jit.cpp
  src/values/model.cpp
  src/values/names.cpp
  src/values/pool.cpp
  src/values/predicates.cpp
  src/values/random.cpp
  src/values/value.cpp
  src/values/value_tracing.cpp)
target_link_libraries(guardjit_native PUBLIC guardjit::runtime guardjit::trace PRIVATE fmt::fmt)
target_include_directories(guardjit_native PRIVATE src)
guardjit_batch(guardjit_native)
# GCC vectorises few loops at -O2.
set_source_files_properties(src/tensor/kernels.cpp PROPERTIES COMPILE_OPTIONS "$<$<CONFIG:Release>:-O3>")
