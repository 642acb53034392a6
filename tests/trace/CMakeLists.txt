guardjit_test(trace_test
  SOURCES breaks_test.cpp captured_test.cpp constructs_test.cpp jit_test.cpp journal_test.cpp
    messages_test.cpp property_test.cpp regions_test.cpp
  LIBRARIES guardjit::native)

add_test(NAME trace.misuse COMMAND ${CMAKE_COMMAND} -DCOMPILER=${CMAKE_CXX_COMPILER}
  -DFLAGS=$<$<STREQUAL:${CMAKE_CXX_COMPILER_ID},Clang>:-ferror-limit=0>
  -DSYSROOT=$<$<BOOL:${CMAKE_SYSROOT}>:--sysroot=${CMAKE_SYSROOT}>
  "-DINCLUDES=$<TARGET_PROPERTY:trace_test,INCLUDE_DIRECTORIES>"
  -P ${CMAKE_CURRENT_SOURCE_DIR}/misuse.cmake)
