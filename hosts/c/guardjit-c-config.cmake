include(${CMAKE_CURRENT_LIST_DIR}/guardjit-c-targets.cmake)
