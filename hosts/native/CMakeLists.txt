guardjit_library(native
  src/class.cpp
  src/host.cpp
  src/items.cpp
  src/place.cpp
  src/pointer_layouts.cpp
  src/predicates.cpp
  src/scalar_layouts.cpp
  src/struct_layouts.cpp
  src/tensor_layout.cpp
  src/tensor_view.cpp
  src/value.cpp
  src/value_layout.cpp
  src/watching.cpp)
target_link_libraries(guardjit_native PUBLIC guardjit::runtime PRIVATE fmt::fmt-header-only)
