guardjit_test(report_test SOURCES analysis_test.cpp LIBRARIES guardjit::report guardjit_torch_hints)

if(GUARDJIT_TOOLS)
  target_sources(report_test PRIVATE layouts_test.cpp logs_test.cpp)
  target_link_libraries(report_test PRIVATE guardjit_logs)
  target_compile_definitions(report_test PRIVATE LOGS="${CMAKE_CURRENT_SOURCE_DIR}/logs")
endif()
