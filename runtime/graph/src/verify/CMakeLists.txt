target_sources(guardjit_graph PRIVATE dialect.cpp nodes.cpp signature.cpp verify.cpp)
target_link_libraries(guardjit_graph PRIVATE fmt::fmt)
