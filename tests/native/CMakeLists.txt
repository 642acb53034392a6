guardjit_test(native_test
  SOURCES naive.cpp property_test.cpp structs_test.cpp values_test.cpp
  LIBRARIES guardjit::guardjit)
