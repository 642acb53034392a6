# The examples are projects of their own. They get this build's tools, and its libraries as installed.
set(work ${CMAKE_CURRENT_BINARY_DIR})
set(guardjit_ROOT ${work}/prefix)
set(guardjit-c_ROOT ${guardjit_ROOT})
set(settings "")
foreach(name CMAKE_BUILD_TYPE CMAKE_C_COMPILER CMAKE_CXX_COMPILER CMAKE_CXX_COMPILER_LAUNCHER
    CMAKE_CXX_FLAGS_RELEASE CMAKE_CXX_SCAN_FOR_MODULES CMAKE_GENERATOR CMAKE_LINKER_TYPE
    CMAKE_MAKE_PROGRAM CMAKE_PREFIX_PATH guardjit_ROOT guardjit-c_ROOT)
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
foreach(name array_jit embed explain guide restart vm)
  add_test(NAME examples.${name}
    COMMAND ${run_script} -DNAME=${name} -P ${CMAKE_CURRENT_SOURCE_DIR}/build_and_run.cmake)
  set_tests_properties(examples.${name} PROPERTIES FIXTURES_REQUIRED installed)
endforeach()

add_test(NAME examples.without_llvm COMMAND ${run_script} -DLIBDIR=${CMAKE_INSTALL_LIBDIR}
  -P ${CMAKE_CURRENT_SOURCE_DIR}/without_llvm.cmake)
add_test(NAME examples.guards_only COMMAND ${CMAKE_CTEST_COMMAND}
  --build-and-test ${CMAKE_CURRENT_SOURCE_DIR}/guards_only ${work}/guards_only
  --build-generator ${CMAKE_GENERATOR} --build-options --fresh -C ${work}/settings.cmake
  --test-command guards_only)
add_test(NAME examples.llvm_is_missing COMMAND ${CMAKE_COMMAND} --fresh -C ${work}/settings.cmake
  -S ${PROJECT_SOURCE_DIR}/examples/embed -B ${work}/llvm_is_missing
  -DCMAKE_DISABLE_FIND_PACKAGE_LLVM=ON)
set_tests_properties(examples.llvm_is_missing PROPERTIES
  PASS_REGULAR_EXPRESSION "apt-get install llvm-22-dev.*guardjit::needs-LLVM-22")
set_tests_properties(examples.without_llvm examples.guards_only examples.llvm_is_missing
  PROPERTIES FIXTURES_REQUIRED installed)

guardjit_test(pages_test SOURCES pages_test.cpp vms_page_test.cpp LIBRARIES guardjit::guardjit)
target_compile_options(pages_test PRIVATE -O0)

# Never built. It tells clang-tidy how to read the examples.
file(GLOB sources ${PROJECT_SOURCE_DIR}/examples/*/*.cpp guards_only/main.cpp)
add_library(examples_for_lint OBJECT EXCLUDE_FROM_ALL ${sources})
guardjit_configure(examples_for_lint)
target_link_libraries(examples_for_lint PRIVATE guardjit::guardjit)
target_include_directories(examples_for_lint SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})

# add_subdirectory. To link it would build every library again, so only tests/install/debian does.
add_test(NAME examples.vendored COMMAND ${CMAKE_CTEST_COMMAND}
  --build-and-test ${CMAKE_CURRENT_SOURCE_DIR}/vendored ${work}/vendored
  --build-generator ${CMAKE_GENERATOR} --build-target caller --build-options -C ${work}/settings.cmake)
