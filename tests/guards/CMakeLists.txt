guardjit_test(guards_test SOURCES encoding_test.cpp guards_test.cpp ir_test.cpp LIBRARIES guardjit::guards)
