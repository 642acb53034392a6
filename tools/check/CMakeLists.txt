guardjit_reader(guard_files
  constants.cpp
  engines.cpp
  guard_file.cpp
  guard_parser.cpp
  lexer.cpp
  shapes.cpp
  sources.cpp
  values.cpp)
target_link_libraries(guardjit_guard_files PUBLIC guardjit::native)
