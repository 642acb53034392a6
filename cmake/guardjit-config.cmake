# LLVM's package runs C compile checks.
enable_language(C)
include(${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/guardjit-targets.cmake)
