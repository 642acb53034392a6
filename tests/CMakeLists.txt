guardjit_require(GTest 1.12 "libgtest-dev libgmock-dev" "gtest gmock")
include(GoogleTest)

add_subdirectory(guards)
add_subdirectory(jit)
add_subdirectory(runtime)
add_subdirectory(report)
add_subdirectory(native)
add_subdirectory(graph)
add_subdirectory(verify)
add_subdirectory(trace)
if(GUARDJIT_TOOLS)
  add_subdirectory(check)
endif()

if(NOT GUARDJIT_SANITIZE)
  add_test(NAME installed_package COMMAND ${CMAKE_COMMAND} -DBUILD=${PROJECT_BINARY_DIR}
    -DEXAMPLE=${PROJECT_SOURCE_DIR}/examples/embed -DGENERATOR=${CMAKE_GENERATOR}
    -DCOMPILER=${CMAKE_CXX_COMPILER} "-DPREFIXES=${CMAKE_PREFIX_PATH}"
    -P ${CMAKE_CURRENT_SOURCE_DIR}/installed.cmake)
endif()
