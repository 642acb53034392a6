cmake_minimum_required(VERSION 3.25)
project(restart CXX)

find_package(guardjit REQUIRED)
add_executable(restart main.cpp)
target_link_libraries(restart PRIVATE guardjit::guardjit)
