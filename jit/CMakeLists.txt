guardjit_library(jit
  src/orc/engine.cpp
  src/tiers/ranked_table.cpp
  src/tiers/selector.cpp
  src/tiers/watched_checker.cpp)
target_link_libraries(guardjit_jit
  PUBLIC guardjit::guards
  PRIVATE guardjit::orc guardjit::store Threads::Threads)
guardjit_batch(guardjit_jit)

# No other library differs between a build with LLVM and one without.
if(GUARDJIT_LLVM)
  guardjit_library(orc src/orc/codegen.cpp src/orc/inline_check.cpp src/orc/orc.cpp)
  guardjit_use_llvm(guardjit_orc bitwriter orcjit nativecodegen)
  target_compile_options(guardjit_orc PRIVATE -fvisibility=hidden)
  if(NOT LLVM_ENABLE_RTTI)
    target_compile_options(guardjit_orc PRIVATE -fno-rtti)
  endif()
  # LLVM's archives have a section for each function, so a program keeps only those that it can reach.
  target_link_options(guardjit_orc INTERFACE LINKER:--gc-sections)
  guardjit_batch(guardjit_orc)
else()
  guardjit_library(orc src/orc/no_llvm.cpp)
endif()
target_link_libraries(guardjit_orc PUBLIC guardjit::guards)
