# Settings for every target of ours.
function(guardjit_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES
    CXX_EXTENSIONS OFF CXX_SCAN_FOR_MODULES OFF POSITION_INDEPENDENT_CODE ON)
  # No fused multiply-add: the interpreter and native code must round alike.
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Werror=switch -ffp-contract=off -fno-semantic-interposition)
  # When optimising, GCC 12 sees impossible lengths inside std::string and Boost's small_vector.
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    target_compile_options(${target} PRIVATE
      -Wno-restrict -Wno-stringop-overflow -Wno-stringop-overread)
  endif()
  if(GUARDJIT_SANITIZE)
    target_compile_options(${target} PRIVATE
      -fsanitize=${GUARDJIT_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    target_link_options(${target} PUBLIC -fsanitize=${GUARDJIT_SANITIZE})
  endif()
endfunction()

# Compiles a target's sources in batches, since their common headers take most of the time. Names in
# anonymous namespaces must then differ throughout the target.
function(guardjit_batch)
  set_target_properties(${ARGN} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 10)
endfunction()

# guardjit_use_llvm(<target> <components>...), for a target that includes LLVM's headers.
function(guardjit_use_llvm target)
  # The static archives, so that a process may also hold the LLVM of Triton or Numba.
  llvm_map_components_to_libnames(libraries ${ARGN})
  target_link_libraries(${target} PRIVATE ${libraries})
  target_include_directories(${target} SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
  # LLVM's inline allocators change under ASan, and must match its uninstrumented archives.
  target_compile_options(${target} PRIVATE -fno-sanitize=address,undefined)
endfunction()

# guardjit::<name>, whose public headers are in include/ beside the caller.
function(guardjit_library name)
  add_library(guardjit_${name} STATIC ${ARGN})
  add_library(guardjit::${name} ALIAS guardjit_${name})
  guardjit_configure(guardjit_${name})
  set_target_properties(guardjit_${name} PROPERTIES EXPORT_NAME ${name})
  target_include_directories(guardjit_${name} PUBLIC
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  install(TARGETS guardjit_${name} EXPORT guardjit COMPONENT libraries)
  install(DIRECTORY include/ TYPE INCLUDE COMPONENT libraries)
endfunction()

# guardjit_test(<name> SOURCES ... LIBRARIES ... [FILTER <cases>]): a GoogleTest program that CTest
# runs case by case.
function(guardjit_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "FILTER" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  guardjit_configure(${name})
  # GoogleTest's macros take far longer to optimise than to run.
  guardjit_batch(${name})
  target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:-Og>)
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} fmt::fmt GTest::gmock GTest::gtest_main)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
    TEST_FILTER "${arg_FILTER}")
endfunction()
