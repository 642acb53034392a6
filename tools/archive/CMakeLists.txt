# Not by its CMake package, which also demands libzip's own programs.
find_path(ZIP_INCLUDE_DIR zip.h)
find_library(ZIP_LIBRARY zip)
if(NOT ZIP_INCLUDE_DIR OR NOT ZIP_LIBRARY)
  guardjit_lacks(libzip libzip-dev libzip)
endif()

target_sources(guardjit_command PRIVATE
  archive.cpp graph.cpp json.cpp program.cpp values.cpp zip_file.cpp)
target_include_directories(guardjit_command SYSTEM PRIVATE ${ZIP_INCLUDE_DIR})
target_link_libraries(guardjit_command PRIVATE
  guardjit::graph nlohmann_json::nlohmann_json ${ZIP_LIBRARY})
