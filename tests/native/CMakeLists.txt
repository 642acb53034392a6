guardjit_test(native_test
  SOURCES naive.cpp property_test.cpp structs_test.cpp values_test.cpp
  LIBRARIES guardjit::guardjit)

# A program of its own, because it replaces operator new.
guardjit_test(native_allocation_test SOURCES allocation_test.cpp LIBRARIES guardjit::native)
