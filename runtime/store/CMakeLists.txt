guardjit_library(store
  src/record.cpp
  src/store.cpp)
target_link_libraries(guardjit_store PUBLIC guardjit::guards PRIVATE fmt::fmt)
