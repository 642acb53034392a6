cmake_minimum_required(VERSION 3.25)
project(guide CXX)

find_package(guardjit REQUIRED)
add_executable(guide main.cpp host.cpp)
target_link_libraries(guide PRIVATE guardjit::guardjit)
