set(llvm_sources src/orc/codegen.cpp src/orc/orc.cpp)
guardjit_library(jit
  src/orc/engine.cpp
  src/tiers/ranked_table.cpp
  src/tiers/selector.cpp
  src/tiers/watched_checker.cpp
  ${llvm_sources})

# The static archives, so that a process may also hold the LLVM of Triton or Numba.
llvm_map_components_to_libnames(llvm_libraries bitwriter orcjit nativecodegen)
target_link_libraries(guardjit_jit
  PUBLIC guardjit::guards
  PRIVATE guardjit::store ${llvm_libraries} Threads::Threads)
target_include_directories(guardjit_jit SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})

# LLVM's inline allocators change under ASan, and must match its uninstrumented archives.
set(llvm_options -fno-sanitize=address,undefined -fvisibility=hidden)
if(NOT LLVM_ENABLE_RTTI)
  list(APPEND llvm_options -fno-rtti)
endif()
set_source_files_properties(${llvm_sources} PROPERTIES COMPILE_OPTIONS "${llvm_options}")
guardjit_batch(guardjit_jit)
