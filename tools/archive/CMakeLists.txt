# Not by its CMake package, which also demands libzip's own programs.
find_path(ZIP_INCLUDE_DIR zip.h)
find_library(ZIP_LIBRARY zip)
if(NOT ZIP_INCLUDE_DIR OR NOT ZIP_LIBRARY)
  guardjit_lacks(libzip libzip-dev libzip)
endif()

guardjit_reader(archive archive.cpp graph.cpp json.cpp program.cpp values.cpp zip_file.cpp)
target_include_directories(guardjit_archive SYSTEM PRIVATE ${ZIP_INCLUDE_DIR})
target_link_libraries(guardjit_archive PUBLIC guardjit::graph
  PRIVATE nlohmann_json::nlohmann_json ${ZIP_LIBRARY})
