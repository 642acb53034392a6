guardjit_library(graph
  src/argument.cpp
  src/argument_reader.cpp
  src/code_cursor.cpp
  src/dead_code.cpp
  src/graph.cpp
  src/lint.cpp
  src/module.cpp
  src/names.cpp
  src/node.cpp
  src/node_source.cpp
  src/operators.cpp
  src/parser.cpp
  src/printer.cpp
  src/provenance.cpp
  src/provenance_json.cpp
  src/python.cpp
  src/python_listing.cpp
  src/python_parser.cpp
  src/python_scope.cpp
  src/python_signature.cpp
  src/python_syntax.cpp
  src/repr.cpp
  src/spelling.cpp)
target_link_libraries(guardjit_graph PUBLIC guardjit::guards
  PRIVATE Threads::Threads $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
add_subdirectory(src/verify)
guardjit_batch(guardjit_graph)
