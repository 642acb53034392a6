# A project that takes only the guards and their interpreter.
cmake_minimum_required(VERSION 3.25)
project(guards_only CXX)

find_package(guardjit REQUIRED COMPONENTS guards)
add_executable(guards_only main.cpp)
target_link_libraries(guards_only PRIVATE guardjit::guards)

if(DEFINED LLVM_DIR)
  message(FATAL_ERROR "guardjit looked for LLVM")
endif()
