guardjit_library(report
  src/analyze.cpp
  src/compile_id.cpp
  src/consequences.cpp
  src/difference.cpp
  src/failures.cpp
  src/graph_break.cpp
  src/html.cpp
  src/json.cpp
  src/ranking.cpp
  src/report.cpp
  src/settings.cpp
  src/spelling.cpp
  src/text.cpp
  src/wording.cpp)
target_link_libraries(guardjit_report PUBLIC guardjit::guards PRIVATE
  fmt::fmt $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

file(READ src/page.css styles)
file(READ src/page.js script)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/page.css src/page.js)
configure_file(src/assets.h.in assets.h @ONLY)
target_include_directories(guardjit_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
guardjit_batch(guardjit_report)
