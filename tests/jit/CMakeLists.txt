guardjit_test(jit_test
  SOURCES engine_test.cpp fast_path_test.cpp selector_test.cpp side_exits_test.cpp
    watched_checker_test.cpp
  LIBRARIES guardjit::jit)

guardjit_test(inline_test SOURCES inline_test.cpp LIBRARIES guardjit::jit)
guardjit_use_llvm(inline_test nativecodegen orcjit passes)
target_compile_options(inline_test PRIVATE -O0)
