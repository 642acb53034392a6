guardjit_test(trace_test
  SOURCES breaks_test.cpp captured_test.cpp constructs_test.cpp jit_test.cpp journal_test.cpp
    property_test.cpp regions_test.cpp
  LIBRARIES guardjit::native)
guardjit_batch(trace_test)
