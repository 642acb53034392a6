# The examples are projects of their own. They get this build's tools, and its libraries as installed.
set(work ${CMAKE_CURRENT_BINARY_DIR})
set(guardjit_ROOT ${work}/prefix)
set(settings "")
foreach(name CMAKE_BUILD_TYPE CMAKE_C_COMPILER CMAKE_CXX_COMPILER CMAKE_CXX_COMPILER_LAUNCHER
    CMAKE_CXX_FLAGS_RELEASE CMAKE_CXX_SCAN_FOR_MODULES CMAKE_GENERATOR CMAKE_LINKER_TYPE
    CMAKE_MAKE_PROGRAM CMAKE_PREFIX_PATH guardjit_ROOT)
  if(DEFINED ${name})
    string(APPEND settings "set(${name} [[${${name}}]] CACHE INTERNAL \"\")\n")
  endif()
endforeach()
file(WRITE ${work}/settings.cmake "${settings}")

add_test(NAME examples.uninstall COMMAND ${CMAKE_COMMAND} -E rm -rf ${guardjit_ROOT})
add_test(NAME examples.install COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR}
  --prefix ${guardjit_ROOT} --component libraries)
set_tests_properties(examples.uninstall examples.install PROPERTIES FIXTURES_SETUP installed)
set_tests_properties(examples.install PROPERTIES DEPENDS examples.uninstall)

set(run_script ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DWORK=${work})
foreach(name array_jit embed explain guide)
  add_test(NAME examples.${name}
    COMMAND ${run_script} -DNAME=${name} -P ${CMAKE_CURRENT_SOURCE_DIR}/build_and_run.cmake)
  set_tests_properties(examples.${name} PROPERTIES FIXTURES_REQUIRED installed)
endforeach()
add_test(NAME examples.quotes COMMAND ${run_script} -P ${CMAKE_CURRENT_SOURCE_DIR}/quotes.cmake)

# add_subdirectory. To link and run it too, which builds every library again:
# cmake --build build/release/tests/examples/vendored && build/release/tests/examples/vendored/vendored
add_test(NAME examples.vendored COMMAND ${CMAKE_CTEST_COMMAND}
  --build-and-test ${CMAKE_CURRENT_SOURCE_DIR}/vendored ${work}/vendored
  --build-generator ${CMAKE_GENERATOR} --build-target caller --build-options -C ${work}/settings.cmake)
