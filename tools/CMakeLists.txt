guardjit_require(CLI11 2.1 libcli11-dev cli11)
find_package(ZLIB QUIET)
if(NOT ZLIB_FOUND)
  guardjit_lacks(zlib zlib1g-dev zlib)
endif()

# A reader of one format. It is a library, so that tests and fuzzers can feed it.
function(guardjit_reader name)
  add_library(guardjit_${name} STATIC ${ARGN})
  guardjit_configure(guardjit_${name})
  guardjit_batch(guardjit_${name})
  target_include_directories(guardjit_${name} INTERFACE ..)
  target_link_libraries(guardjit_${name} PRIVATE fmt::fmt)
endfunction()

add_subdirectory(archive)
add_subdirectory(check)
add_subdirectory(graph)
add_subdirectory(report)

add_executable(guardjit_command
  main.cpp files.cpp cache/cache.cpp check/check.cpp graph/graph.cpp report/report.cpp verify/verify.cpp)
guardjit_configure(guardjit_command)
guardjit_batch(guardjit_command)
set_target_properties(guardjit_command PROPERTIES OUTPUT_NAME guardjit)
target_compile_definitions(guardjit_command PRIVATE GUARDJIT_VERSION="${PROJECT_VERSION}")
target_link_libraries(guardjit_command PRIVATE
  guardjit::store guardjit_archive guardjit_guard_files guardjit_listings guardjit_logs
  CLI11::CLI11 fmt::fmt ZLIB::ZLIB)
if(SKBUILD)
  install(TARGETS guardjit_command DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT tools)
else()
  install(TARGETS guardjit_command COMPONENT tools)
endif()
