guardjit_test(verify_test SOURCES verify_test.cpp LIBRARIES guardjit::graph)
