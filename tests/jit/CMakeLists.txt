guardjit_test(jit_test
  SOURCES engine_test.cpp fast_path_test.cpp selector_test.cpp watched_checker_test.cpp
  LIBRARIES guardjit::jit)
guardjit_batch(jit_test)
