# It needs neither Python nor PyTorch, since the command's log reader links it too.
add_library(guardjit_torch_hints STATIC EXCLUDE_FROM_ALL
  line_uses.cpp torch_cures.cpp torch_hints.cpp)
guardjit_configure(guardjit_torch_hints)
target_include_directories(guardjit_torch_hints INTERFACE .)
target_link_libraries(guardjit_torch_hints PUBLIC guardjit::report PRIVATE fmt::fmt)
