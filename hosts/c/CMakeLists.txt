add_library(guardjit_c SHARED
  src/boundary.cpp
  src/builder.cpp
  src/c_host.cpp
  src/cache.cpp
  src/constants.cpp
  src/declarations.cpp
  src/expressions.cpp
  src/guards.cpp
  src/reports.cpp
  src/sources.cpp
  src/watches.cpp)
add_library(guardjit::c ALIAS guardjit_c)
guardjit_configure(guardjit_c)
guardjit_batch(guardjit_c)
target_link_libraries(guardjit_c PRIVATE guardjit::runtime)
target_include_directories(guardjit_c PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

# It is never unloaded, since the compile thread and the handlers for fork run its code.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(guardjit_c PRIVATE
  LINKER:--version-script=${exports} LINKER:--gc-sections LINKER:-z,nodelete)
set_target_properties(guardjit_c PROPERTIES
  OUTPUT_NAME guardjit
  EXPORT_NAME c
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LINK_DEPENDS ${exports}
  INTERFACE_COMPILE_FEATURES c_std_99
  INSTALL_RPATH_USE_LINK_PATH ON
  UNITY_BUILD_BATCH_SIZE 0)

# A package of its own, since a C project needs none of what the C++ libraries look for.
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/guardjit-c)
install(TARGETS guardjit_c EXPORT guardjit-c COMPONENT libraries)
install(EXPORT guardjit-c NAMESPACE guardjit:: FILE guardjit-c-targets.cmake
  DESTINATION ${package_dir} COMPONENT libraries)
install(FILES guardjit-c-config.cmake DESTINATION ${package_dir} COMPONENT libraries)
install(FILES ${PROJECT_BINARY_DIR}/guardjit-config-version.cmake
  RENAME guardjit-c-config-version.cmake DESTINATION ${package_dir} COMPONENT libraries)
install(DIRECTORY include/ TYPE INCLUDE COMPONENT libraries)
