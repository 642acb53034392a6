guardjit_test(trace_test SOURCES jit_test.cpp property_test.cpp LIBRARIES guardjit::native)
