cmake_minimum_required(VERSION 3.25)
project(vm C)

find_package(guardjit-c REQUIRED)
add_library(machine heap.c host.c interpreter.c recorder.c)
target_link_libraries(machine PUBLIC guardjit::c)

add_executable(vm main.c)
target_link_libraries(vm PRIVATE machine)

enable_testing()
add_executable(random_test random_test.c)
target_link_libraries(random_test PRIVATE machine)
add_test(NAME random_test COMMAND random_test)
