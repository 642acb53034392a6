# From bytes to a report. A library, so that tests can feed it.
add_library(guardjit_logs STATIC
  collector.cpp
  compare.cpp
  condition.cpp
  facts.cpp
  guard_tree.cpp
  history.cpp
  json.cpp
  log_line.cpp
  log_reader.cpp
  process_log.cpp
  ranks.cpp
  reasons.cpp)
guardjit_configure(guardjit_logs)
target_include_directories(guardjit_logs INTERFACE ..)
target_link_libraries(guardjit_logs PUBLIC guardjit::report guardjit::runtime
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json)

target_sources(guardjit_command PRIVATE report.cpp)
target_link_libraries(guardjit_command PRIVATE guardjit_logs)
