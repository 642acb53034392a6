include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/guardjit)
configure_file(cmake/guardjit-config.cmake.in guardjit-config.cmake @ONLY)
write_basic_package_version_file(guardjit-config-version.cmake COMPATIBILITY SameMinorVersion)

install(TARGETS guardjit EXPORT guardjit COMPONENT libraries)
install(EXPORT guardjit NAMESPACE guardjit:: FILE guardjit-targets.cmake
  DESTINATION ${package_dir} COMPONENT libraries)
install(FILES cmake/dependencies.cmake ${PROJECT_BINARY_DIR}/guardjit-config.cmake
  ${PROJECT_BINARY_DIR}/guardjit-config-version.cmake
  DESTINATION ${package_dir} COMPONENT libraries)
