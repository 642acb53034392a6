guardjit_test(report_test SOURCES analysis_test.cpp LIBRARIES guardjit::report)
