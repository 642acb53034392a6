guardjit_require(benchmark 1.7 libbenchmark-dev benchmark)

add_executable(guardjit_bench
  c_interface.cpp dispatch.cpp inlined.cpp irregular.cpp jit.cpp layers.cpp main.cpp values.cpp)
guardjit_configure(guardjit_bench)
guardjit_use_llvm(guardjit_bench nativecodegen orcjit passes)
target_link_libraries(guardjit_bench PRIVATE
  guardjit::c guardjit::guardjit benchmark::benchmark fmt::fmt)

add_executable(guardjit_guards_set_bench guards_set.cpp)
guardjit_configure(guardjit_guards_set_bench)
target_link_libraries(guardjit_guards_set_bench PRIVATE guardjit::runtime benchmark::benchmark)

add_executable(guardjit_graph_bench graph.cpp)
guardjit_configure(guardjit_graph_bench)
target_link_libraries(guardjit_graph_bench PRIVATE guardjit::graph benchmark::benchmark)
