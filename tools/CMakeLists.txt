guardjit_require(CLI11 2.1 libcli11-dev cli11)

add_executable(guardjit_command
  main.cpp
  check/check.cpp
  check/constants.cpp
  check/engines.cpp
  check/guard_file.cpp
  check/guard_parser.cpp
  check/lexer.cpp
  check/shapes.cpp
  check/sources.cpp
  check/values.cpp
  graph/graph.cpp
  verify/verify.cpp)
guardjit_configure(guardjit_command)
set_target_properties(guardjit_command PROPERTIES OUTPUT_NAME guardjit)
target_compile_definitions(guardjit_command PRIVATE GUARDJIT_VERSION="${PROJECT_VERSION}")
target_link_libraries(guardjit_command PRIVATE guardjit::guardjit CLI11::CLI11 fmt::fmt)
if(SKBUILD)
  install(TARGETS guardjit_command DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT tools)
else()
  install(TARGETS guardjit_command COMPONENT tools)
endif()
add_subdirectory(archive)
add_subdirectory(report)
