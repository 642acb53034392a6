cmake_minimum_required(VERSION 3.25)
project(array_jit CXX)

# It finds LLVM too: a backend must use the same one.
find_package(guardjit REQUIRED)
if(NOT LLVM_FOUND)
  message(FATAL_ERROR "The array JIT needs a guardjit that was built with LLVM, and that LLVM.")
endif()
llvm_map_components_to_libnames(llvm_libraries orcjit nativecodegen)

add_library(backend fuse.cpp loop.cpp)
target_link_libraries(backend PUBLIC guardjit::guardjit PRIVATE ${llvm_libraries})
target_include_directories(backend SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
if(NOT LLVM_ENABLE_RTTI)
  set_source_files_properties(loop.cpp PROPERTIES COMPILE_OPTIONS -fno-rtti)
endif()

add_executable(array_jit main.cpp)
target_link_libraries(array_jit PRIVATE backend)

enable_testing()
add_executable(fuse_test fuse_test.cpp)
target_link_libraries(fuse_test PRIVATE backend)
add_test(NAME fuse_test COMMAND fuse_test)
