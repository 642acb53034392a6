cmake_minimum_required(VERSION 3.25)
project(explain CXX)

find_package(guardjit REQUIRED)
add_executable(explain main.cpp)
target_link_libraries(explain PRIVATE guardjit::guardjit)
