guardjit_test(native_test
  SOURCES naive.cpp property_test.cpp structs_test.cpp values_test.cpp
  LIBRARIES guardjit::guardjit)

guardjit_test(native_dispatch_test
  SOURCES explain_test.cpp saving_test.cpp selection_test.cpp watch_fuzz_test.cpp watch_test.cpp
  LIBRARIES guardjit::native)

# A program of its own, because it replaces operator new.
guardjit_test(native_allocation_test SOURCES allocation_test.cpp LIBRARIES guardjit::native)
