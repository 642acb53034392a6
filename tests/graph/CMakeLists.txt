guardjit_test(graph_test SOURCES graph_test.cpp text_test.cpp LIBRARIES guardjit::graph)

# Our side of tests/torch/test_graph_scripts.py.
if(NOT GUARDJIT_SANITIZE)
  add_executable(graph_script script.cpp)
  guardjit_configure(graph_script)
  target_compile_options(graph_script PRIVATE -O0)
  target_link_libraries(graph_script PRIVATE guardjit::graph nlohmann_json::nlohmann_json)
endif()
