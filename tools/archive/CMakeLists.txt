find_package(nlohmann_json 3.11 CONFIG REQUIRED)
# Not by its CMake package, which also demands libzip's own programs.
find_path(ZIP_INCLUDE_DIR zip.h REQUIRED)
find_library(ZIP_LIBRARY zip REQUIRED)

target_sources(guardjit_command PRIVATE
  archive.cpp graph.cpp json.cpp program.cpp values.cpp zip_file.cpp)
target_include_directories(guardjit_command SYSTEM PRIVATE ${ZIP_INCLUDE_DIR})
target_link_libraries(guardjit_command PRIVATE
  guardjit::graph nlohmann_json::nlohmann_json ${ZIP_LIBRARY})
